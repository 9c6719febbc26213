/** The Gemini API. */
export const gemini = {
  path: /^\/v1beta\/models\/.*:(streamG|g)enerateContent/,

  /** Only the conversation itself offers functions. Of the CLI's other requests, only a summary is answered. */
  aside(body) {
    if (body.tools?.some((tool) => tool.functionDeclarations)) return undefined;
    if (!JSON.stringify(body.systemInstruction ?? '').includes('<state_snapshot>')) return { status: 404, payload: {} };
    const content = { role: 'model', parts: [{ text: '<state_snapshot>Work was done.</state_snapshot>' }] };
    return { status: 200, payload: { candidates: [{ content, finishReason: 'STOP' }] } };
  },

  read(body) {
    const messages = body.contents
      .filter(({ role }) => role === 'user')
      .flatMap(({ parts }) =>
        parts.map(({ text, functionResponse }) =>
          functionResponse ? { result: Object.values(functionResponse.response).join('\n') } : { prompt: text },
        ),
      );
    const tools = (body.tools ?? []).flatMap((tool) => tool.functionDeclarations ?? []).map(({ name }) => name);
    return { messages, tools };
  },

  *reply(step, { usage }) {
    const call = toolCall(step);
    const parts = [step.say && { text: step.say }, call && { functionCall: { name: call[0], args: call[1] } }];
    const promptTokenCount = usage.input + usage.cached;
    yield {
      candidates: [{ content: { role: 'model', parts: parts.filter(Boolean) }, finishReason: 'STOP' }],
      usageMetadata: {
        promptTokenCount,
        cachedContentTokenCount: usage.cached,
        candidatesTokenCount: usage.output,
        totalTokenCount: promptTokenCount + usage.output,
      },
    };
  },

  error(kind) {
    const [code, status, message] = {
      auth: [401, 'UNAUTHENTICATED', 'Request had invalid authentication credentials.'],
      usage_limit: [429, 'RESOURCE_EXHAUSTED', 'You exceeded your current quota.'],
      quota: [403, 'PERMISSION_DENIED', 'This API method requires billing to be enabled.'],
      overload: [500, 'INTERNAL', 'An internal error has occurred.'],
      context: [400, 'INVALID_ARGUMENT', 'The input token count exceeds the maximum number of tokens allowed.'],
    }[kind];
    const daily = {
      '@type': 'type.googleapis.com/google.rpc.QuotaFailure',
      violations: [{ quotaId: 'GenerateRequestsPerDayPerProjectPerModel' }],
    };
    return [code, { error: { code, status, message, details: kind === 'usage_limit' ? [daily] : [] } }];
  },
};

function toolCall(step) {
  if (step.shell) return ['run_shell_command', { command: step.shell }];
  if (step.write) return ['write_file', { file_path: step.write, content: step.content }];
  if (step.read) return ['read_file', { file_path: step.read }];
  if (step.search) return ['google_web_search', { query: step.search }];
  return step.tool && [step.tool, step.input];
}
