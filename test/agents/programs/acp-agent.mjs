// An ACP agent that asks permission for one call of each kind named in the prompt, and answers with the verdicts.
// A kind that ends in ! is run without asking, and `5:USD` is reported as the session's cost.
import { Readable, Writable } from 'node:stream';
import * as acp from '@agentclientprotocol/sdk';

const options = ['allow_always', 'allow_once', 'reject_once'].map((kind) => ({ kind, name: kind, optionId: kind }));

console.log('A banner that is no JSON');
acp
  .agent({ name: 'fake' })
  .onRequest('initialize', () => ({ protocolVersion: acp.PROTOCOL_VERSION }))
  .onRequest('session/new', () => ({ sessionId: 'one' }))
  .onRequest('session/prompt', async ({ params: { sessionId, prompt }, client }) => {
    const [{ text }] = prompt;
    if (text === 'log in') throw acp.RequestError.authRequired();
    if (text === 'refuse') return { stopReason: 'refusal' };
    if (text === 'die') {
      console.error('out of memory');
      process.exit(7);
    }
    const verdicts = [];
    const tell = (update) => client.notify('session/update', { sessionId, update });
    for (const word of text.split(' ')) {
      const toolCall = { toolCallId: word, title: 'a call', kind: word.replace('!', '') };
      const [amount, currency] = word.split(':');
      if (currency)
        await tell({ sessionUpdate: 'usage_update', used: 1, size: 9, cost: { amount: +amount, currency } });
      if (word.endsWith('!')) {
        await tell({ sessionUpdate: 'tool_call', ...toolCall });
        await tell({ sessionUpdate: 'tool_call_update', toolCallId: word, status: 'completed' });
      }
      if (currency || word.endsWith('!')) continue;
      const { outcome } = await client.request('session/request_permission', { sessionId, toolCall, options });
      verdicts.push(outcome.optionId);
    }
    await tell({ sessionUpdate: 'agent_message_chunk', content: { type: 'text', text: verdicts.join(' ') } });
    return { stopReason: 'end_turn' };
  })
  .connect(acp.ndJsonStream(Writable.toWeb(process.stdout), Readable.toWeb(process.stdin)));
