/** The Messages API, for Claude Code. A step may have a `stopReason`, and its `usage` more `raw` counts. */
export const anthropic = {
  // The second is Bedrock's, for which only errors are imitated.
  path: /^\/v1\/messages(\?|$)|^\/model\/[^/]+\/invoke/,

  // The WebSearch tool makes a request of its own.
  aside: (body) => (body.tools?.[0]?.type?.startsWith('web_search') ? { say: 'stand-in search result' } : undefined),

  read(body) {
    const blocksOf = (content) => (typeof content === 'string' ? [{ type: 'text', text: content }] : (content ?? []));
    const textOf = (content) => blocksOf(content).reduce((text, block) => text + (block.text ?? ''), '');
    const messages = body.messages
      .filter(({ role }) => role === 'user')
      .flatMap(({ content }) => {
        const results = blocksOf(content).filter(({ type }) => type === 'tool_result');
        const own = blocksOf(content).filter(({ text }) => text && !text.startsWith('<system-reminder>'));
        return [
          ...results.map((block) => ({ result: textOf(block.content) })),
          ...(own.length > 0 ? [{ prompt: textOf(own) }] : []),
        ];
      });
    return { messages, tools: (body.tools ?? []).map(({ name }) => name) };
  },

  *reply(step, { id, usage, body }) {
    const counts = { input_tokens: usage.input, cache_read_input_tokens: usage.cached, output_tokens: 1, ...usage.raw };
    const message = { id: `msg_${id}`, type: 'message', role: 'assistant', model: body.model, content: [] };
    yield { type: 'message_start', message: { ...message, usage: counts } };
    const call = toolCall(step);
    const blocks = [];
    if (step.say !== undefined)
      blocks.push([
        { type: 'text', text: '' },
        { type: 'text_delta', text: step.say },
      ]);
    if (call) {
      const block = { type: 'tool_use', id: `toolu_${id}`, name: call[0], input: {} };
      blocks.push([block, { type: 'input_json_delta', partial_json: JSON.stringify(call[1]) }]);
    }
    for (const [index, [content_block, delta]] of blocks.entries()) {
      yield { type: 'content_block_start', index, content_block };
      yield { type: 'content_block_delta', index, delta };
      yield { type: 'content_block_stop', index };
    }
    const stop_reason = step.stopReason ?? (call ? 'tool_use' : 'end_turn');
    yield { type: 'message_delta', delta: { stop_reason }, usage: { output_tokens: usage.output } };
    yield { type: 'message_stop' };
  },

  error(kind, reset) {
    const [status, type, message] = {
      auth: [401, 'authentication_error', 'invalid x-api-key'],
      usage_limit: [429, 'rate_limit_error', 'This request would exceed your rate limit.'],
      quota: [400, 'invalid_request_error', 'Your credit balance is too low to access the Anthropic API.'],
      overload: [500, 'api_error', 'Internal server error'],
      context: [400, 'invalid_request_error', 'prompt is too long: 1200000 tokens > 1000000 maximum'],
    }[kind];
    const limit = {
      'retry-after': '3600',
      'anthropic-ratelimit-unified-status': 'rejected',
      'anthropic-ratelimit-unified-reset': `${reset}`,
      'anthropic-ratelimit-unified-representative-claim': 'five_hour',
    };
    return [status, { type: 'error', error: { type, message } }, kind === 'usage_limit' ? limit : {}];
  },
};

function toolCall(step) {
  if (step.shell) return ['Bash', { command: step.shell }];
  if (step.write) return ['Write', { file_path: step.write, content: step.content }];
  if (step.read) return ['Read', { file_path: step.read }];
  if (step.search) return ['WebSearch', { query: step.search }];
  return step.tool && [step.tool, step.input];
}
