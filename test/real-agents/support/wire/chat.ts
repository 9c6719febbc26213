import { openAiError } from './responses.ts';

/** The Chat Completions API, for opencode. A step's `finish` replaces the reason for which the reply ends. */
export const chat = {
  path: /^\/v1\/chat\/completions$/,

  aside: (body) => (/title generator/i.test(body.messages[0].content) ? { say: 'A title' } : undefined),

  read(body) {
    const textOf = (content) => (typeof content === 'string' ? content : content.map(({ text }) => text).join(''));
    const messages = body.messages.flatMap(({ role, content }) => {
      if (role === 'tool') return [{ result: textOf(content) }];
      return role === 'user' ? [{ prompt: textOf(content) }] : [];
    });
    return { messages, tools: (body.tools ?? []).map((tool) => tool.function.name) };
  },

  *reply(step, { id, usage }) {
    const call = toolCall(step);
    const chunk = (choice) => ({ id: `chat_${id}`, choices: [{ index: 0, delta: {}, ...choice }] });
    const tool_calls = call && [
      { index: 0, id: `call_${id}`, type: 'function', function: { name: call[0], arguments: JSON.stringify(call[1]) } },
    ];
    yield chunk({ delta: { role: 'assistant', content: step.say, tool_calls } });
    const counts = {
      prompt_tokens: usage.input + usage.cached,
      prompt_tokens_details: { cached_tokens: usage.cached },
      completion_tokens: usage.output,
    };
    yield { ...chunk({ finish_reason: step.finish ?? (call ? 'tool_calls' : 'stop') }), usage: counts };
    yield '[DONE]';
  },

  error: openAiError,
};

function toolCall(step) {
  if (step.shell) return ['bash', { command: step.shell, description: 'A command' }];
  if (step.write) return ['write', { filePath: step.write, content: step.content }];
  if (step.read) return ['read', { filePath: step.read }];
  if (step.search) return ['websearch', { query: step.search }];
  return step.tool && [step.tool, step.input];
}
