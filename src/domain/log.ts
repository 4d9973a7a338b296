type LogMethod = (fields: object, message: string) => void;

/** The part of a pino logger that the gateway uses. Errors go in the field `err`. */
export interface Log {
  info: LogMethod;
  warn: LogMethod;
  error: LogMethod;
}
