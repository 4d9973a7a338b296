import { Refusal } from '../domain/errors.ts';

/** A file that cannot be imported at all. The message names the cause and, where there is one, the flag. */
export class FileError extends Refusal {
  constructor(message: string) {
    super('BAD_USER_INPUT', message);
  }
}

/** Why a cell cannot be loaded, as the end of a sentence that starts with its value. */
export interface Invalid {
  readonly problem: string;
  /** The cell stands for a value that can no longer be told. */
  readonly isDamaged?: true;
}

export function isInvalid(value: unknown): value is Invalid {
  return typeof value === 'object' && value !== null;
}
