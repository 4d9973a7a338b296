/** Markup that only the `html` tag makes, so that no text can pass for it. */
class Markup {
  readonly source: string;

  constructor(source: string) {
    this.source = source;
  }
}

export type { Markup };
export type Content = Markup | string | number | false | readonly Content[];

function sourceOf(content: Content): string {
  if (content instanceof Markup) return content.source;
  if (content === false) return '';
  if (typeof content === 'object') return content.map(sourceOf).join('');
  return String(content).replaceAll(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

/** Escapes every value but other markup. An attribute's value must stand in quotes. */
export function html(literals: TemplateStringsArray, ...contents: Content[]): Markup {
  return new Markup(String.raw({ raw: literals }, ...contents.map(sourceOf)));
}
