const nodeTypes = ['Product', 'Variant'] as const;

export type NodeType = (typeof nodeTypes)[number];

/** Enough for the longest tenant id and 200 characters of four bytes, in base64. */
const maxIdCharacters = 1200;

export function nodeId(type: NodeType, tenantId: string, key: string): string {
  return Buffer.from(`${type}:${tenantId}:${key}`).toString('base64url');
}

/** Undefined for an id that this tenant was never given. */
export function nodeOfId(tenantId: string, id: string): { type: NodeType; key: string } | undefined {
  if (id.length > maxIdCharacters) return undefined;
  const text = Buffer.from(id, 'base64url').toString();
  return nodeTypes
    .map((type) => ({ type, key: text.slice(`${type}:${tenantId}:`.length) }))
    .find(({ type, key }) => nodeId(type, tenantId, key) === id);
}
