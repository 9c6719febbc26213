export function localTime(at: number, now = Date.now()): string {
  const date = new Date(at);
  const time = date.toTimeString().slice(0, 8);
  return date.toDateString() === new Date(now).toDateString() ? time : `${date.toDateString().slice(0, 10)} ${time}`;
}
