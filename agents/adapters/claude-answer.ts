import { splitLines, tagOf } from '../../protocol/message/labels.ts';
import { type Fields, text } from '../events/json.ts';
import { AnswerText } from '../report.ts';

const hasTag = (message: string) => splitLines(message).some((line) => tagOf(line) !== undefined);

/**
 * Finds the answer among the main agent's messages. Claude Code's result holds only the last, which is a mere remark
 * after a Stop hook has made the model go on, and only the rest after a message was cut at the output limit.
 */
export class ClaudeAnswer {
  readonly #current = new AnswerText();
  #callsTool = false;
  /** The start of a message whose rest is still to come. */
  readonly #cutOff = new AnswerText();
  #last = '';
  #lastTagged = '';

  startMessage(): void {
    this.#current.clear();
    this.#callsTool = false;
  }

  addBlock(block: Fields): void {
    if (block.type === 'text') this.#current.add(text(block.text));
    else if (block.type === 'tool_use') this.#callsTool = true;
  }

  endMessage(stopReason: string): void {
    // Asked for the rest, a model may start over.
    if (tagOf(this.#current.text) !== undefined) this.#cutOff.clear();
    this.#cutOff.add(this.#current.text);
    if (stopReason === 'max_tokens' && !this.#callsTool) return;
    this.#last = this.#cutOff.text;
    this.#cutOff.clear();
    if (stopReason === 'end_turn' && hasTag(this.#last)) this.#lastTagged = this.#last;
  }

  choose(result: string): string {
    // A message that was not streamed is known only from the result.
    const last = this.#last.trimEnd().endsWith(result.trim()) ? this.#last : this.#cutOff.text + result;
    return hasTag(last) ? last : this.#lastTagged || last;
  }
}
