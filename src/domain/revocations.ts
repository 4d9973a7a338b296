/** The tokens that are refused although their signature is good. */
export interface Revocations {
  /** By identity. */
  readonly tokens: ReadonlySet<string>;
  /** When each removed tenant was last removed, in milliseconds since 1970. */
  readonly tenants: ReadonlyMap<string, number>;
}
