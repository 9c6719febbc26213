import { z } from 'zod';

/** Where notices go. Each key is optional here, since one file may name the server and another the topic. */

const variable = (what: string, example: string) =>
  z.string({ error: "expected a variable's name" }).regex(/^(?!tk_)[A-Za-z_]\w*$/, {
    error: `expected the name of an environment variable, such as ${example}, with no $. The ${what} itself must stay out of the config`,
  });

const ADDRESS =
  'expected an address such as https://ntfy.example.org, with no login and no "?". A token goes in token_env';

export const ntfySchema = z.strictObject({
  server: z
    .string({ error: ADDRESS })
    .regex(/^[hH][tT][tT][pP][sS]?:\/\/[^\s@?#]+$/, { error: ADDRESS, abort: true })
    .refine((text) => URL.canParse(text), { error: ADDRESS })
    .optional()
    .describe("The ntfy server's address. It has no default."),
  topic: z
    .string({ error: 'expected text; put quotes around a topic of digits' })
    .regex(/^[\w-]{1,64}$/, { error: 'expected up to 64 letters, digits, _ and -' })
    .optional()
    .describe('The topic that your phone subscribes to.'),
  token_env: variable('token', 'NTFY_TOKEN').optional().describe('The variable that holds an access token.'),
  replies: z.boolean().optional().describe('Takes answers and approvals from the topic. Default: false.'),
});

export const webhookSchema = z.strictObject({
  url_env: variable('address', 'SLACK_WEBHOOK')
    .optional()
    .describe('The variable that holds the address of an incoming webhook.'),
});

/** A wrong value under these keys may be a secret, so no message repeats it. */
export function mayBeSecret([section, key]: readonly PropertyKey[]): boolean {
  return section === 'webhook' || (section === 'ntfy' && key !== 'replies');
}
