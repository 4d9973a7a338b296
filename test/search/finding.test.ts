import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { hasServers } from '../support/servers.ts';
import { createShop, oneLease } from '../support/shop.ts';

const named = (names) => Object.entries(names).map(([key, name]) => ({ key, name, attributes: [] }));
const products = [
  ...named({
    ibu2: 'Ibuprofen 200 mg 30 tablets',
    ibu5: 'Ibuprofen 500mg 200 tablets',
    low: 'Bisoprolol 2.5 mg',
    shoes: 'Running Shoes',
    spaced: 'Olive oil 250 ML',
    tight: 'Shampoo 250ml',
    tee: 'T-Shirt',
    tea: 'Green Tea',
    router: 'Router AB-300',
    kelly: "Kelly's jam",
    milk: 'Müller Milch',
    lamp: 'Lamp',
    desk: 'Walnut desk',
    cell: 'Battery charger',
    cells: 'Batteries',
    brush: 'Toothbrush',
    bare: 'قهوة عربية',
    the: 'القهوة التركية',
    and: 'الشاي والقهوة',
    books: 'كتب أطفال',
    pain: 'بانادول',
    K2071: 'Kettle',
    'sofa-WXYZQ': 'Couch',
    thai: 'ข้าวหอมมะลิไทย',
    armenian: 'ՍՈՒՐՃ',
    kazakh: 'ҚЫМЫЗ',
    russian: 'Настольная лампа',
    boots: 'Boots',
  }),
  { key: 'bag', name: 'Bag', attributes: [{ name: 'brand', value: 'Fjällräven' }] },
];

const search = `query($search: String, $filter: ProductFilter, $sort: ProductSort) {
  products(search: $search, filter: $filter, sort: $sort) { nodes { key } widenedTo totalCount } }`;

describe.skipIf(!hasServers)('search', () => {
  let shop: Awaited<ReturnType<typeof createShop>>;
  beforeAll(async () => {
    shop = await createShop({ products, lasting: true });
    await shop.sql(`insert into shelfgate.variants (tenant_id, key, product_key, sku, options)
      values ('acme', 'boots-1', 'boots', 'BT-99417-L', '[{"name": "colour", "value": "Crimson"}]');
      insert into shelfgate.products (tenant_id, key, name, status) values ('acme', 'secret', 'Zeppelin lamps', 'DRAFT')`);
    await shop.addTenant('other', 'USD', [{ key: 'theirs', name: 'Xylophone' }]);
  });
  afterAll(() => shop.close());

  async function find(text, more = {}, query = shop.query) {
    const { data, errors } = await query(search, { search: text, ...more });
    expect(errors).toBeUndefined();
    const { nodes, widenedTo, totalCount } = data.products;
    expect(totalCount).toBe(nodes.length);
    return [nodes.map(({ key }) => key), widenedTo];
  }

  test.for([
    ['250ml', ['tight', 'spaced']],
    ['250 ml', ['tight', 'spaced']],
    ['ab300', ['router']],
    ['200 mg', ['ibu2']],
    ['2,5mg', ['low']],
    ['k2071', ['K2071']],
    ['หอมมะลิ', ['thai']],
    ['fjallraven bag', ['bag']],
    ['bt-99417-l', ['boots']],
    ['crimson boots', ['boots']],
    ['սուրճ', ['armenian']],
    ['қымыз', ['kazakh']],
  ])('%s finds %j as typed', async ([text, keys]) => {
    expect(await find(text)).toEqual([keys, null]);
  });

  test.for([
    ['ibuprofn', ['ibu5', 'ibu2'], 'ibuprofen'],
    ['ibuprofn 200mg', ['ibu2'], 'ibuprofen 200mg'],
    ['ibupprofin', ['ibu5', 'ibu2'], 'ibuprofen'],
    ['sheos', ['shoes'], 'shoes'],
    ['lmap', ['lamp'], 'lamp'],
    ['بنادول', ['pain'], 'بانادول'],
    ['tshirt', ['tee'], 't shirt'],
    ['greentea', ['tea'], 'green tea'],
    ['tooth brush', ['brush'], 'toothbrush'],
    ['kellys', ['kelly'], 'kelly'],
    ['mueller', ['milk'], 'muller'],
    ['lamps', ['lamp'], 'lamp'],
    ['batteries', ['cells', 'cell'], 'battery'],
    ['настольные лампы', ['russian'], 'настольная лампа'],
    ['wal desk', ['desk'], 'walnut desk'],
    ['قهوة', ['bare', 'the', 'and'], 'القهوه'],
    ['القهوة', ['the', 'bare', 'and'], 'قهوه'],
    ['والقهوة', ['and', 'bare', 'the'], 'القهوه'],
    ['والكتب', ['books'], 'كتب'],
    ['2071', ['K2071'], '2071'],
    ['fjalraven', ['bag'], 'fjallraven'],
  ])('%s is widened to find %j', async ([text, keys, widenedTo]) => {
    expect(await find(text)).toEqual([keys, widenedTo]);
    expect((await find(text, { sort: 'KEY' }))[0]).toEqual(keys.toSorted());
  });

  test.for([
    'ibuprofen 300 mg',
    'ibuprofn 20',
    'bisoprolol 5 mg',
    'bisoprolol 25 mg',
    'k2072',
    'ab301',
    'wxyzr',
    'หอมไทย',
  ])('%s finds nothing: numbers, doses and codes are not corrected', async (text) =>
    expect(await find(text)).toEqual([[], null]),
  );

  test('a word that only a draft or another tenant has is never offered, and never holds a correction back', async () => {
    expect(await find('zepelin')).toEqual([[], null]);
    expect(await find('xylophon e')).toEqual([[], null]);
    expect(await find('xylofone')).toEqual([[], null]);
    expect(await find('xylofone', {}, await shop.as('other'))).toEqual([['theirs'], 'xylophone']);
    await shop.sql(
      `insert into shelfgate.products (tenant_id, key, name, status) values ('acme', 'hidden', 'Shoos', 'DRAFT')`,
    );
    await oneLease();
    expect(await find('shoos')).toEqual([['shoes'], 'shoes']);
  });

  test('a search with enough matches is not widened', async () => {
    const many = Array.from({ length: 10 }, (_, index) => ({ key: `m${index}`, name: 'Mugs' }));
    await shop.addTenant('mugs', 'USD', [...many, { key: 'one', name: 'Mug' }]);
    expect(await find('mugs', {}, await shop.as('mugs'))).toEqual([many.map(({ key }) => key), null]);
  });
});

describe.skipIf(!hasServers)('corrections are as fresh as any read', () => {
  test('a product renamed on one instance is at once found on another by a typo of its new name only', async () => {
    const shop = await createShop({ products: named({ p: 'Walnut desk' }), withRedis: true });
    const other = await shop.addGateway();
    const found = async (text) => (await other.query(search, { search: text })).data.products;
    const names = ['Walnut desk', 'Marble table', 'Walnut desk', 'Marble table'];
    const typos = { 'Walnut desk': 'walnot', 'Marble table': 'marbel' };
    for (const [index, name] of names.slice(1).entries()) {
      const old = names[index];
      expect((await found(typos[old])).totalCount).toBe(1);
      expect((await found(typos[name])).totalCount).toBe(0);
      const { errors } = await shop.query(
        'mutation($name: String) { upsertProducts(products: [{ key: "p", name: $name }]) { userErrors { code } } }',
        { name },
      );
      expect(errors).toBeUndefined();
      expect(await found(typos[name])).toMatchObject({ nodes: [{ key: 'p' }], totalCount: 1 });
      for (const text of [old, typos[old]])
        expect(await found(text)).toEqual({ nodes: [], widenedTo: null, totalCount: 0 });
    }
  });
});
