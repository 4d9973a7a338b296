import { GraphQLError, GraphQLScalarType, Kind, TokenKind, type ValueNode } from 'graphql';
import { z } from 'zod';
import { quoted } from '../../domain/errors.ts';
import { isDecimal } from '../../domain/money.ts';
import type { Resolvers } from '../generated.ts';

/** A scalar that is written as a string. `read` gives undefined for one that is not of the form described. */
function textScalar<Value>(
  name: string,
  form: string,
  read: (text: string) => Value | undefined,
  write: (value: Value) => string,
) {
  const parse = (given: unknown, node?: ValueNode): Value => {
    const value = typeof given === 'string' ? read(given) : undefined;
    if (value !== undefined) return value;
    const problem = typeof given === 'string' ? `${quoted(given)} is not one` : 'put it in quotes';
    // A literal knows nothing of its place but the tokens around it.
    const colon = node?.loc?.startToken.prev;
    const place = colon?.kind === TokenKind.COLON ? `Invalid value for "${colon.prev?.value}". ` : '';
    throw new GraphQLError(`${place}A ${name} is ${form}: ${problem}.`, {
      nodes: node,
      extensions: { code: 'BAD_USER_INPUT' },
    });
  };
  return new GraphQLScalarType({
    name,
    serialize: (value) => write(value as Value),
    parseValue: (given) => parse(given),
    parseLiteral: (node) => parse(node.kind === Kind.STRING ? node.value : undefined, node),
  });
}

const rfc3339 = z.iso.datetime({ offset: true });
/** Outside these years a time in UTC has no spelling that both RFC 3339 and Postgres take. */
const [earliest, latest] = [Date.parse('0001-01-01T00:00:00Z'), Date.parse('9999-12-31T23:59:59.999Z')];

function readTime(text: string): number | undefined {
  const spelled = text.toUpperCase();
  const time = rfc3339.safeParse(spelled).success ? Date.parse(spelled) : Number.NaN;
  return time >= earliest && time <= latest ? time : undefined;
}

export const scalarResolvers: Resolvers = {
  // A JSON number has already been through a float by the time it gets here, so only strings will do.
  Decimal: textScalar(
    'Decimal',
    'a string of digits such as "12.50"',
    (text) => (isDecimal(text) ? text : undefined),
    (text) => text,
  ),
  DateTime: textScalar(
    'DateTime',
    'a time with an offset such as "2030-11-29T08:00:00+01:00"',
    readTime,
    (time) => new Date(time).toISOString(),
  ),
};
