import { crc32 } from 'node:zlib';
import { type DocumentNode, GraphQLError, getOperationAST, Kind, parse, visit } from 'graphql';
import { LRUCache } from 'lru-cache';
import { RepeatDetector } from '../cache/repeat-detector.ts';
import { Refusal } from '../domain/errors.ts';
import { enforceLength, enforceLimit, limits } from '../domain/limits.ts';
import { Operation, SelectionSizes } from './operation.ts';

const maxBytes = 5 * 1024 * 1024;
/** Errors in a longer text have no line and column, since finding those reads the text again for each. */
const maxLocatedCharacters = 65_536;

function parseWithinLimits(source: string): { ast: DocumentNode; sizes: SelectionSizes } {
  try {
    const noLocation = source.length > maxLocatedCharacters;
    const ast = visit(parse(source, { maxTokens: limits.queryTokens, noLocation }), {
      Field: ({ alias }) => enforceLength(alias?.value ?? '', limits.aliasCharacters, 'an alias'),
      // A literal is a slice of the text, and as a cache key it would keep all of that alive.
      StringValue: { leave: (node) => ({ ...node, value: structuredClone(node.value) }) },
    });
    enforceLimit(ast.definitions.length, limits.queryDefinitions, 'operations and fragments in a query');
    const sizes = new SelectionSizes(ast);
    for (const definition of ast.definitions) {
      if (definition.kind !== Kind.OPERATION_DEFINITION && definition.kind !== Kind.FRAGMENT_DEFINITION)
        continue;
      const { depth, fields } = sizes.sizeOf(definition.selectionSet);
      enforceLimit(depth, limits.queryDepth, 'for the depth of a query');
      enforceLimit(fields, limits.queryFields, 'fields in a query');
    }
    return { ast, sizes };
  } catch (error) {
    if (error instanceof RangeError) {
      throw new Refusal('LIMIT_EXCEEDED', `The limit is ${limits.queryDepth} for the depth of a query.`);
    }
    if (error instanceof GraphQLError && error.message.includes(`${limits.queryTokens} tokens`)) {
      throw new Refusal('LIMIT_EXCEEDED', `The limit is ${limits.queryTokens} tokens in a query.`);
    }
    throw error;
  }
}

/** A parsed query text that is within the limits. */
export class Document {
  readonly source: string;
  readonly ast: DocumentNode;
  /** Set once Yoga has validated it. */
  isValid = false;
  readonly #sizes: SelectionSizes;
  readonly #operations = new Map<string | undefined, Operation>();

  constructor(source: string) {
    this.source = source;
    ({ ast: this.ast, sizes: this.#sizes } = parseWithinLimits(source));
  }

  /** Roughly what it takes on the heap. */
  get bytes(): number {
    return 4096 + 48 * this.source.length;
  }

  operation(name: string | null | undefined): Operation | undefined {
    let operation = this.#operations.get(name ?? undefined);
    if (operation) return operation;
    const node = getOperationAST(this.ast, name);
    if (!node) return undefined;
    operation = new Operation(node, this.#sizes);
    this.#operations.set(name ?? undefined, operation);
    return operation;
  }
}

/** The documents that clients send again and again. They hold no tenant's data, so all tenants share them. */
export class Documents {
  readonly #repeats = new RepeatDetector();
  readonly #bySource = new LRUCache<string, Document>({
    maxSize: maxBytes,
    maxEntrySize: maxBytes / 4,
    sizeCalculation: (document) => document.bytes,
  });

  known(source: string): Document | undefined {
    return this.#bySource.get(source);
  }

  parse(source: string): Document {
    let document = this.known(source);
    if (!document) {
      document = new Document(source);
      if (this.#repeats.isRepeat(crc32(source))) this.#bySource.set(source, document);
    }
    return document;
  }
}
