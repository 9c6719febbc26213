import { LoopdError } from '../protocol/errors.ts';

export class NotFound extends LoopdError {}

/** The request was sound, but does not fit how things stand now. */
export class Conflict extends LoopdError {}
