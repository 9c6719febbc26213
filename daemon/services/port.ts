import { once } from 'node:events';
import { type AddressInfo, connect, createServer } from 'node:net';

export async function freePort(): Promise<number> {
  const server = createServer().listen(0);
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}

/** Whether something listens there, on either loopback address. */
export async function isOpen(port: number): Promise<boolean> {
  const answers = async (host: string) => {
    const socket = connect({ host, port, signal: AbortSignal.timeout(1000) });
    const isConnected = await once(socket, 'connect').then(Boolean, () => false);
    socket.destroy();
    return isConnected;
  };
  return (await Promise.all(['127.0.0.1', '::1'].map(answers))).includes(true);
}
