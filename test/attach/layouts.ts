// Attached tables, the writes and DDL that their owner might run, and plain SQL for the products in them.

import { joinedDdl, joinedMapping } from '../catalog/joined-shop.ts';

export const keys = ['a', 'b', 'c', 'd', 'e', 'f'];
export const kinds = ['light', 'wood'];
export const slugs = ['one', 'two'];

const types = `create type state as enum ('live', 'draft');
  create collation blind (provider = icu, locale = 'und-u-ks-level2', deterministic = false);`;

const quoted = (values) => (random) =>
  random.pick(values.map((value) => (value === null ? 'null' : `'${value}'`)));
const values = {
  key: quoted(keys),
  title: quoted(['oak', 'ash', 'elm', null]),
  cost: ({ below }) => (below(8) === 0 ? 'null' : `${below(10)}`),
  kind: quoted([...kinds, 'Light', null]),
  path: quoted([...slugs, null]),
  // Each reads as a boolean and as a number.
  stock: quoted([0, 1]),
  state: quoted(['live', 'live', 'draft']),
};

/** `columns` has each column's maker of values, the key's first. */
function writesTo(table, columns) {
  const [key, ...others] = Object.keys(columns);
  const names = Object.keys(columns).join(', ');
  const row = (random) => `(${Object.values(columns).map((value) => value(random))})`;
  const one = (random) => `${key} = ${columns[key](random)}`;
  const set = (random, column = random.pick(others.length > 0 ? others : [key])) =>
    `${column} = ${columns[column](random)}`;
  const update = (random) => `update ${table} set ${set(random)} where ${one(random)}`;
  return [
    (random) => `insert into ${table} (${names}) values ${row(random)} on conflict do nothing`,
    (random) =>
      `insert into ${table} (${names}) values ${[1, 2, 3, 4].map(() => row(random))} on conflict do nothing`,
    update,
    update,
    (random) => `update ${table} set ${set(random)}, ${key} = ${key} where not ${one(random)}`,
    (random) => `update ${table} set ${set(random, key)} where ${one(random)}`,
    (random) => `delete from ${table} where ${one(random)}`,
    (random) => `begin; set local session_replication_role = replica; ${update(random)}; commit`,
    (random) => `begin; ${update(random)}; savepoint s; ${update(random)}; rollback to s; commit`,
  ];
}

/** `retypings` has, by column, the types that it may be given. */
function alterationsOf(table, columns, retypings) {
  const alter = `alter table ${table}`;
  const swap = (random) => {
    const column = random.pick(Object.keys(retypings).filter((name) => name !== Object.keys(columns)[0]));
    return `${alter} add next ${retypings[column][0]} default ${columns[column](random)};
      ${alter} drop if exists former; ${alter} rename ${column} to former; ${alter} rename next to ${column}`;
  };
  const retype = (random) => {
    const column = random.pick(Object.keys(retypings));
    const type = random.pick(retypings[column]);
    const cast = column === 'stock' ? `${column}::int` : `${column}::text`;
    return `${alter} alter ${column} drop default, alter ${column} type ${type} using ${cast}::${type.split(' ')[0]}`;
  };
  return [
    swap,
    swap,
    retype,
    retype,
    () => `${alter} add spare int`,
    () => `${alter} drop spare`,
    () => `truncate ${table}`,
    () => `vacuum full ${table}`,
    (random) => `${alter} ${random.pick(['disable', 'enable'])} trigger user`,
    (random) => `begin; ${swap(random)}; ${writesTo(table, columns)[4](random)}; rollback`,
  ];
}

const enumAlterations = [
  () =>
    "alter type state rename value 'live' to 'x'; alter type state rename value 'draft' to 'live'; alter type state rename value 'x' to 'draft'",
  () => "alter type state add value if not exists 'archived'",
];

const texts = ['text', 'varchar(20)', 'text collate blind'];
const numbers = ['int', 'numeric(8,2)', 'real', 'bigint'];

function flat(layout, moreAlterations) {
  const { key: sku, ...others } = values;
  const columns = { sku, ...others };
  const retypings = { title: texts, cost: numbers, kind: texts, path: texts, stock: ['int', 'boolean'] };
  return {
    ddl: `${types} create table items (sku text primary key, title text, cost int, kind text, path text, stock int, state state) ${layout};
      insert into items select sku, 'oak', 5, 'light', 'one', 1, 'live' from unnest('{${keys}}'::text[]) sku`,
    request: {
      column: ['key=sku', 'name=title', 'price=cost', 'category=kind', 'slug=path', 'inStock=stock'],
      where: "state = 'live'",
    },
    writes: writesTo('items', columns),
    alterations: [...alterationsOf('items', columns, retypings), ...enumAlterations, ...moreAlterations],
    /** What has to be undone before the table can be attached again. */
    repairs: [
      'alter table items alter kind type text collate "default", alter path type text collate "default"',
    ],
    rows: `select sku as key, title as name, path as slug, kind as category, stock::int > 0 as "inStock", cost::float8 as price
      from items where state::text = 'live'`,
  };
}

/** Each product has one variant at most, so that it has one price and one stock. Its links go anywhere. */
function joined() {
  const shop = () => "'shop'";
  const [set, shelf] = [quoted(['s1', 's2', 's3', 's4', 's5', 's6']), quoted(['x', 'y', 'z'])];
  const tables = {
    goods: { key: values.key, shop, state: quoted(['ACTIVE', 'ACTIVE', 'DRAFT']) },
    good_texts: {
      good: values.key,
      shop,
      lang: quoted(['en', 'en', 'sv']),
      title: values.title,
      path: values.path,
    },
    good_channels: { good: values.key, shop, channel: quoted([1, 1, 2]) },
    good_shelves: { good: values.key, shop, rank: () => 0, shelf },
    shelves: { id: shelf, label: values.kind },
    skus: { id: values.key, shop, good: values.key, key: values.key },
    stock: { sku: values.key, place: quoted([1, 2]), quantity: quoted([-1, 0, 1, 2]) },
    sku_sets: { sku: values.key, price_set: set },
    prices: {
      price_set: set,
      currency: quoted(['usd', 'usd', 'eur']),
      promo: () => "''",
      cents: (random) => `100 * ${values.cost(random)}`,
    },
  };
  const retypings = {
    good_texts: { title: texts, path: texts },
    shelves: { label: texts },
    prices: { cents: numbers },
  };
  const each = `from unnest('{${keys}}'::text[]) with ordinality each (key, place)`;
  const fill = `insert into goods select 'shop', key, 'ACTIVE' ${each} on conflict do nothing;
    insert into good_texts (shop, good, lang, title, path) select 'shop', key, 'en', 'oak', 'one' ${each} on conflict do nothing;
    insert into good_channels select 'shop', key, 1 ${each} on conflict do nothing;
    insert into shelves (id, label) values ('x', 'light'), ('y', 'wood') on conflict do nothing;
    insert into good_shelves select 'shop', key, 0, 'x' ${each} on conflict do nothing;
    insert into skus select key, 'shop', key, key ${each} on conflict do nothing;
    insert into stock select key, 1, 1 ${each} on conflict do nothing;
    insert into sku_sets select key, 's' || place ${each} on conflict do nothing;
    insert into prices (price_set, currency, promo, cents) select 's' || place, 'usd', '', 200 * place ${each} on conflict do nothing`;
  return {
    ddl: `${types} ${joinedDdl} create unique index on skus (good); ${fill}`,
    request: { mapping: joinedMapping },
    writes: [
      ...Object.entries(tables).flatMap(([table, columns]) => writesTo(table, columns)),
      ...Array(6).fill(() => fill),
    ],
    alterations: Object.entries(retypings).flatMap(([table, types]) =>
      alterationsOf(table, tables[table], types),
    ),
    repairs: [
      'alter table good_texts alter path type text collate "default"',
      'alter table shelves alter label type text collate "default"',
    ],
    rows: `select g.key, x.title as name, x.path as slug, label as category, cents::float8 / 100 as price,
        case when v.id is not null then coalesce((select sum(quantity) > 0 from stock where sku = v.id), false) end as "inStock"
      from goods g join good_channels c on c.good = g.key and channel = 1
        left join good_texts x on x.good = g.key and lang = 'en'
        left join good_shelves gs on gs.good = g.key left join shelves s on s.id = gs.shelf
        left join skus v on v.good = g.key left join sku_sets l on l.sku = v.id
        left join prices p on p.price_set = l.price_set and currency = 'usd'
      where state = 'ACTIVE'`,
  };
}

export const layouts = {
  joined: joined(),
  plain: flat('', [
    () => `create table other (like items including all); insert into other select * from items where sku <> 'a';
      drop table items; alter table other rename to items`,
  ]),
  partitioned: flat(
    `partition by list (sku); create table early partition of items for values in ('a', 'b');
      create table late partition of items for values in ('c', 'd'); create table rest partition of items for values in ('e', 'f')`,
    [
      () => 'truncate early',
      () => 'alter table items detach partition late',
      () => "update late set cost = 9; alter table items attach partition late for values in ('c', 'd')",
      () => "drop table late; create table late partition of items for values in ('c', 'd')",
      (random) => `update early set cost = ${values.cost(random)}`,
      () => 'alter table early disable trigger user',
    ],
  ),
};
