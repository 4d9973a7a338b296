import { readFileSync } from 'node:fs';

// A database as release 0.1.0 left it: its migrations, and rows as its commands and gateway wrote them.

export const releasedMigrations = [
  '001-catalog.sql',
  '002-change-log.sql',
  '003-freshness.sql',
  '004-attach.sql',
].map((name) => ({
  name,
  sql: readFileSync(new URL(`../../schema/migrations/${name}`, import.meta.url), 'utf8'),
}));

const column = (name, type) => ({ name, type, isBuiltIn: type !== 'enum' });

const mappings = [
  {
    table: 'public."Items"',
    tenant: { id: 'items' },
    columns: {
      key: column('id', 'bigint'),
      name: column('title', 'text'),
      price: column('cost', 'numeric'),
      category: column('kind', 'text'),
    },
    names: { ar: column('arabic', 'text') },
    descriptions: {},
    condition: {
      sql: "(t.state = 'live'::public.state)",
      columns: [column('state', 'enum')],
      isBuiltIn: false,
    },
    priceUnit: 'major',
    writable: true,
  },
  {
    table: 'public.stalls',
    tenant: { column: column('stall', 'text') },
    columns: { key: column('sku', 'text'), price: column('cents', 'integer') },
    names: {},
    descriptions: {},
    priceUnit: 'minor',
    writable: false,
  },
];

const image = (tenant, key, price) =>
  `row(${tenant}, ${key}::text, null, null, hashtext(${price}::text), null, 0, '', 0)::shelfgate.image`;

const receipt = {
  ...Object.fromEntries(
    ['slug', 'names', 'description', 'descriptions', 'imageUrl', 'category', 'inStock'].map((name) => [
      name,
      null,
    ]),
  ),
  key: 'lamp',
  name: 'Lamp',
  priceMinor: '1500',
};

export const format1 = `create schema shelfgate;
  create table shelfgate.migrations (name text primary key, applied_at timestamptz not null default now());
  ${releasedMigrations.map(({ name, sql }) => `${sql}\ninsert into shelfgate.migrations values ('${name}');`).join('\n')}

  insert into shelfgate.tenants values ('acme', 'USD', 2);
  insert into shelfgate.products
      (tenant_id, key, name, names, slug, description, descriptions, image_url, category, in_stock, price_minor, created_at)
    values ('acme', 'lamp', 'Lamp', '{"ar": "مصباح"}', 'a-lamp', 'Bright', '{"ar": "ساطع"}', '/lamp.png', 'light', true, 1999, '2026-01-02'),
      ('acme', 'rug', 'Rug', '{}', null, null, '{}', null, null, null, 500, '2026-01-01');
  insert into shelfgate.view_counts values ('acme', 'lamp', 42);
  insert into shelfgate.idempotency_keys values ('acme', 'spring',
    'b125f23f08aaa8acab5b1ef85c0883306424d59b7e032cf90b4783076189042b', '${JSON.stringify([receipt])}');

  create type state as enum ('live', 'draft');
  create table "Items" (id bigint primary key, title text, arabic text, cost numeric(12, 4), kind text, state state);
  insert into "Items" values (1, 'Oak desk', 'مكتب', 249.5, 'desks', 'live'), (2, 'Prototype', null, 10, 'desks', 'draft');
  create table stalls (stall text, sku text, cents int, primary key (stall, sku)) partition by list (stall);
  create table stalls_rest partition of stalls default;
  insert into stalls values ('north', 'a', 100), ('south', 'a', 200);
  ${mappings.map((it, index) => `insert into shelfgate.sources values (${index + 2}, '${it.table}', $$${JSON.stringify(it)}$$);`).join('\n')}
  select setval('shelfgate.sources_id_seq', 3);
  insert into shelfgate.tenants values ('items', 'USD', 2, 2, true), ('north', 'EUR', 2, 3, true), ('south', 'EUR', 2, 3, true);
  insert into shelfgate.locales values ('items', 'ar');
  do $do$ begin
    execute shelfgate.watch_script(2, 'public."Items"', $$'items'$$, $$${image("'items'", 't.id', 't.cost')}$$, 'true', false);
    execute shelfgate.watch_script(3, 'public.stalls', 't.stall', $$${image('t.stall', 't.sku', 't.cents')}$$, 'true', true);
  end $do$;`;

/** What that release handed out for `acme`, under the tests' secret. */
export const handedOut = {
  token:
    'eyJhbGciOiJIUzI1NiJ9.eyJ0ZW5hbnQiOiJhY21lIiwic2NvcGUiOiJjYXRhbG9nOnJlYWQgY2F0YWxvZzp3cml0ZSIsImV4cCI6NDc5OTA3NTc5NH0.9AWbdpHQhvQTsAuFiUW5Fd9C-0_uun2yUSLmIwdxJv4',
  idOfLamp: 'UHJvZHVjdDphY21lOmxhbXA',
  cursorOfRug: 'WyI0YVNRaEV4ckwtRSIsIjUwMCIsInJ1ZyJd',
};
