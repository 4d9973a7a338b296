import { hash } from 'node:crypto';
import type { ProductPatch, VariantPatch } from '../../domain/patch.ts';
import { colours, departments, optionsOf, ranges } from './departments.ts';

function bilingual(entry: string) {
  const [en = '', ar = '', dollars] = entry.split('|');
  return { en, ar, dollars: Number(dollars) };
}

/** A number below `bound` that depends on the text alone, so that every demo has the same catalog. */
function draw(text: string, bound: number): number {
  return hash('sha256', text, 'buffer').readUInt32BE() % bound;
}

/** In cents, raised to end in 99. */
const charmed = (cents: number) => Math.ceil(cents / 100) * 100 - 1;

/** A drawing in a data URL, which loads with no network. */
function picture(colour: string, caption: string): string {
  const svg = `<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 96 96'><path d='M0 0h96v96H0' fill='linen'/><circle cx='48' cy='40' r='28' fill='${colour}'/><text x='48' y='86' font-size='9' text-anchor='middle'>${caption}</text></svg>`;
  return `data:image/svg+xml,${svg.replaceAll(/[<> ]/g, encodeURIComponent)}`;
}

function* goods() {
  for (const { category, items, materials, care } of departments) {
    for (const item of items.map(bilingual)) {
      for (const material of materials.map(bilingual)) {
        for (const range of ranges.map(bilingual)) {
          for (const colour of colours.map(bilingual)) {
            const model = `${range.en} ${material.en} ${item.en}`;
            const name = `${model}, ${colour.en}`;
            const advice = bilingual(care);
            yield {
              name,
              names: { ar: `${item.ar} ${range.ar} ${material.ar} باللون ${colour.ar}` },
              description: `${colour.en} ${`${material.en} ${item.en}`.toLowerCase()} from the ${range.en} range. ${advice.en}`,
              descriptions: { ar: `${item.ar} ${material.ar} من مجموعة ${range.ar}. ${advice.ar}` },
              slug: name.toLowerCase().replaceAll(/\W+/g, '-'),
              category,
              attributes: Object.entries({ Brand: range, Material: material, Colour: colour }).map(
                ([name, { en }]) => ({ name, values: [en] }),
              ),
              images: [{ url: picture(colour.en, item.en), alt: name }],
              cents: charmed(item.dollars * (70 + draw(model, 80))),
            };
          }
        }
      }
    }
  }
}

/** One for each combination of the options' values. */
function variantsOf(key: string, cents: number | null, options: (typeof optionsOf)[string]): VariantPatch[] {
  let forms = [{ key, share: 100, options: [] as { name: string; value: string }[] }];
  for (const [name, shares] of Object.entries(options)) {
    forms = forms.flatMap((form) =>
      Object.entries(shares).map(([value, share]) => ({
        key: `${form.key}-${value}`,
        share: form.share + share - 100,
        options: [...form.options, { name, value }],
      })),
    );
  }
  return forms.map(({ share, ...form }) => ({
    ...form,
    sku: form.key.toUpperCase(),
    inStock: draw(form.key, 5) > 0,
    price: cents === null ? null : String(charmed(Math.floor((cents * share) / 100))),
  }));
}

/** Those before it have no variants, so that one key names both the product and its price. */
const firstWithVariants = 3001;

/** A home store's catalog, with the keys SKU-0001 and up. Every fortieth product is unpriced, and the last is a draft. */
export function demoProducts(): ProductPatch[] {
  const active = [...goods()]
    .map((good) => ({ good, place: draw(good.name, 2 ** 32) }))
    .sort((a, b) => a.place - b.place)
    .map(({ good: { cents, ...good } }, index, all): ProductPatch => {
      const key = `SKU-${String(index + 1).padStart(4, '0')}`;
      const price = index % 40 === 39 ? null : cents;
      const product = {
        ...good,
        key,
        createdAt: new Date(Date.now() - (all.length - index) * 3_600_000).toISOString(),
      };
      const options = index + 1 >= firstWithVariants && optionsOf[good.category];
      if (!options)
        return { ...product, price: price === null ? null : String(price), inStock: index % 7 !== 6 };
      const images = [...good.images, { url: picture('tan', 'Care label'), alt: 'The care label' }];
      return { ...product, images, variants: variantsOf(key, price, options) };
    });
  const draft: ProductPatch = {
    key: `SKU-${active.length + 1}`,
    status: 'DRAFT',
    name: 'Petra Wool Coat, Green',
    names: { ar: 'معطف بترا من الصوف باللون الأخضر' },
    slug: 'petra-wool-coat-green',
    category: 'Clothing',
    price: '18999',
  };
  return [...active, draft];
}
