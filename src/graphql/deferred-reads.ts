import type { GraphQLResolveInfo } from 'graphql';
import { all, type Eventually } from './eventually.ts';

/** One item of a list, not yet read. Within a field and a tenant, its name says all that decides the value. */
export class DeferredRead<Value> {
  readonly name: string;
  readonly read: () => Eventually<Value | null>;

  constructor(name: string, read: () => Eventually<Value | null>) {
    this.name = name;
    this.read = read;
  }
}

/** What a resolver is told by a caller that may already have what it would make of an item. */
export interface DeferringInfo extends GraphQLResolveInfo {
  readonly takesDeferredReads?: true;
}

/** A resolver's result: the items' values, or for a caller that takes them, the reads themselves. */
export function listOf<Value>(
  reads: DeferredRead<Value>[],
  info: DeferringInfo,
): Eventually<(Value | null)[]> {
  return info.takesDeferredReads ? (reads as Value[]) : all(reads.map(({ read }) => read()));
}
