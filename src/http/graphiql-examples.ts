/** GraphiQL's first tabs. Each runs on the demo catalog as it stands. */
export const examples = [
  `# Press the play button, or Ctrl-Enter.
# The book on the left documents every field.
query Product {
  product(key: "SKU-0001") {
    name
    arabicName: name(locale: "ar")
    description
    inStock
    price { amount currencyCode }
  }
}
`,
  `# All that a product page needs, in one lookup.
query Details {
  product(slug: "petra-silk-robe-black") {
    name
    attributes { name values }
    options { name values }
    priceRange { lowest { amount } highest { amount } }
    variants {
      key
      selectedOptions { name value }
      inStock
      price { amount currencyCode }
      compareAtPrice { amount }
      inEuros: price(list: "eurozone") { amount currencyCode }
    }
    images { alt url }
  }
}
`,
  `# With multiSelect, the other brands and sizes keep their counts.
query Category {
  products(
    filter: {
      categories: ["Clothing"]
      attributes: [
        { name: "Brand", values: ["Petra", "Siwa"] }
        { name: "Size", values: ["M"] }
      ]
      inStock: true
    }
    sort: PRICE_ASC
    first: 3
  ) {
    totalCount
    nodes { name price { amount } }
    facets(multiSelect: true) {
      attributes { name values { value count } }
    }
  }
}
`,
  `# Search finds names in every locale: try "مصباح".
# For the next page, pass endCursor as "after".
query Listing {
  products(
    search: "brass"
    filter: { maxPrice: "150", inStock: true }
    sort: PRICE_ASC
    first: 3
  ) {
    totalCount
    facets {
      categories { category count }
      lowest { amount }
      highest { amount }
    }
    nodes { key name price { amount } }
    pageInfo { hasNextPage endCursor }
  }
}
`,
  `# Once this has answered, no instance shows the old price.
mutation ChangePrice {
  setPrices(
    input: { prices: [{ key: "SKU-0001", amount: "39.50" }] }
  ) {
    products { key price { amount currencyCode } }
    userErrors { code field message }
  }
}
`,
  `# It starts now, unless you give startsAt, and needs no job to end it.
# Run Details afterwards. cancelSale(key: "silk-week") ends it early.
mutation Sale {
  scheduleSale(
    input: {
      key: "silk-week"
      percentOff: "20"
      filter: { attributes: [{ name: "Material", values: ["Silk"] }] }
      endsAt: "2099-01-01T00:00:00Z"
    }
  ) {
    sale { key startsAt endsAt variantCount }
    userErrors { code field message }
  }
}
`,
  `# Leave this running, and run ChangePrice
# with another amount in a second window.
subscription LivePrices {
  productChanged(keys: ["SKU-0001"]) {
    key
    product { name price { amount currencyCode } }
  }
}
`,
  `# Shows which tier answered, and the calls that it cost.
# Run it twice.
query Explain @explain {
  productsByKey(keys: ["SKU-0100", "SKU-0101", "missing"]) {
    name
    price { amount }
  }
}
`,
];
