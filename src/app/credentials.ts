/** Blanks out what a message may quote: the login in a URL, a password parameter, a JWT. */
export function withoutCredentials(text: string): string {
  return text
    .replaceAll(/(?<=\b(?:postgres|postgresql|rediss?|https?):\/\/)\S{1,2000}@/gi, '***@')
    .replaceAll(/(?<=password=)[^\s&]+/gi, '***')
    .replaceAll(/(?<![\w-])eyJ[\w-]+\.[\w-]+\.[\w-]*/g, '***');
}
