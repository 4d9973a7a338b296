export interface Finding {
  /** Only a problem fails the command. A warning costs speed or may be intended. */
  readonly level: 'ok' | 'warning' | 'problem';
  readonly text: string;
  readonly fix?: string;
}

export const ok = (text: string): Finding => ({ level: 'ok', text });
export const warning = (text: string, fix: string): Finding => ({ level: 'warning', text, fix });
export const problem = (text: string, fix: string): Finding => ({ level: 'problem', text, fix });
