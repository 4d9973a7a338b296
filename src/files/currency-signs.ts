/** Signs in everyday use that Intl does not know. */
const customary: Record<string, string> = {
  AED: 'Dh Dhs درهم',
  BHD: 'BD دب دينار',
  CHF: 'Fr SFr',
  CNY: 'RMB 元',
  EGP: 'LE £ ج جم جنيه',
  INR: 'Rs',
  IQD: 'دينار',
  JOD: 'JD دينار',
  JPY: '円',
  KRW: '원',
  KWD: 'KD دينار',
  MAD: 'Dh Dhs درهم',
  OMR: 'RO ريال ﷼',
  QAR: 'QR ريال ﷼',
  RUB: 'руб р',
  SAR: 'SR ريال ﷼ \u20c1',
  TND: 'DT دينار',
  TRY: 'TL',
  UAH: 'грн',
};

function fold(sign: string): string {
  return sign
    .normalize('NFKC')
    .toLowerCase()
    .replaceAll(/[\s.\p{Cf}]/gu, '');
}

/** The locale of the country that issues a currency. The euro and the X codes have none. */
export function homeLocale(currency: string): string | undefined {
  if (/^(EU|X)/.test(currency)) return undefined;
  return new Intl.Locale(`und-${currency.slice(0, 2)}`).maximize().toString();
}

/** Tells whether a text can stand for this currency. Signs are shared: `$` suits USD and CAD alike. */
export function signTest(currency: string): (sign: string) => boolean {
  const signs = new Set(['', currency, ...(customary[currency]?.split(' ') ?? [])].map(fold));
  for (const locale of ['en', 'en-001', 'fr', 'ar', homeLocale(currency) ?? 'en']) {
    for (const currencyDisplay of ['symbol', 'narrowSymbol', 'name'] as const) {
      const format = new Intl.NumberFormat(locale, {
        style: 'currency',
        currency,
        currencyDisplay,
        maximumFractionDigits: 0,
      });
      for (const { type, value } of [...format.formatToParts(1), ...format.formatToParts(5)]) {
        if (type === 'currency') signs.add(fold(value));
      }
    }
  }
  return (sign) => sign === '' || signs.has(fold(sign));
}
