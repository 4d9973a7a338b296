// Each entry is "English|Arabic", and an item also has a typical price in dollars. The Arabic phrases
// take no gender, so any of them can follow any item.
export const departments = [
  {
    category: 'Kitchen',
    items: [
      'Frying Pan|مقلاة|34',
      'Teapot|إبريق شاي|28',
      'Saucepan|قدر|42',
      'Coffee Pot|دلة قهوة|38',
      'Roasting Tray|صينية فرن|26',
      'Kettle|غلاية|45',
    ],
    materials: ['Copper|من النحاس', 'Cast Iron|من الحديد الزهر', 'Stainless Steel|من الفولاذ'],
    care: 'Heats evenly and is easy to clean.|توزيع متساوٍ للحرارة وسهولة في التنظيف.',
  },
  {
    category: 'Tableware',
    items: [
      'Mug|كوب|11',
      'Dinner Plate|طبق عشاء|14',
      'Salad Bowl|وعاء سلطة|22',
      'Espresso Cup|فنجان إسبريسو|8',
      'Jug|إبريق ماء|24',
      'Sugar Bowl|سكرية|12',
    ],
    materials: ['Porcelain|من البورسلين', 'Stoneware|من الخزف', 'Glass|من الزجاج'],
    care: 'Safe in the dishwasher.|للغسل في غسالة الأطباق بأمان.',
  },
  {
    category: 'Furniture',
    items: [
      'Dining Chair|كرسي طعام|140',
      'Coffee Table|طاولة قهوة|260',
      'Bookcase|خزانة كتب|320',
      'Desk|مكتب|410',
      'Bench|مقعد|180',
      'Wardrobe|خزانة ملابس|780',
    ],
    materials: ['Oak|من خشب البلوط', 'Walnut|من خشب الجوز', 'Pine|من خشب الصنوبر'],
    care: 'Quick to assemble, with a five-year warranty.|تركيب سريع وضمان لخمس سنوات.',
  },
  {
    category: 'Lighting',
    items: [
      'Desk Lamp|مصباح مكتب|49',
      'Floor Lamp|مصباح أرضي|120',
      'Lantern|فانوس|32',
      'Chandelier|ثريا|290',
      'Wall Lamp|مصباح جداري|58',
      'Candlestick|شمعدان|19',
    ],
    materials: ['Brass|من النحاس الأصفر', 'Bamboo|من الخيزران', 'Aluminium|من الألومنيوم'],
    care: 'Gives a warm, even light.|إضاءة دافئة ومتجانسة.',
  },
  {
    category: 'Textiles',
    items: [
      'Blanket|بطانية|64',
      'Cushion|وسادة|24',
      'Rug|سجادة|170',
      'Curtain|ستارة|56',
      'Tablecloth|مفرش طاولة|36',
      'Bedspread|غطاء سرير|95',
    ],
    materials: ['Cotton|من القطن', 'Linen|من الكتان', 'Wool|من الصوف'],
    care: 'Wash cold and dry flat.|للغسل بماء بارد والتجفيف على سطح مستوٍ.',
  },
  {
    category: 'Bags',
    items: [
      'Backpack|حقيبة ظهر|78',
      'Wallet|محفظة|29',
      'Travel Bag|حقيبة سفر|130',
      'Laptop Sleeve|حافظة حاسوب|39',
      'Tote|حقيبة تسوق|34',
      'Pencil Case|مقلمة|13',
    ],
    materials: ['Leather|من الجلد', 'Canvas|من القماش', 'Nylon|من النايلون'],
    care: 'Double-stitched for daily use.|خياطة مزدوجة للاستخدام اليومي.',
  },
  {
    category: 'Clothing',
    items: [
      'Shirt|قميص|44',
      'Scarf|وشاح|27',
      'Jacket|سترة|115',
      'Dress|فستان|89',
      'Trousers|بنطال|62',
      'Robe|رداء|70',
    ],
    materials: ['Cotton|من القطن', 'Linen|من الكتان', 'Silk|من الحرير'],
    care: 'A relaxed fit for every season.|قصّة مريحة لكل الفصول.',
  },
  {
    category: 'Garden',
    items: [
      'Planter|أصيص|21',
      'Vase|مزهرية|31',
      'Bird Bath|حوض طيور|66',
      'Fountain|نافورة|210',
      'Garden Stool|مقعد حديقة|74',
      'Herb Pot|أصيص أعشاب|9',
    ],
    materials: ['Terracotta|من الفخار', 'Stone|من الحجر', 'Concrete|من الخرسانة'],
    care: 'Stands up to sun and rain.|مقاومة عالية للشمس والمطر.',
  },
];
export const ranges = ['Petra|بترا', 'Siwa|سيوة', 'Atlas|أطلس', 'Marina|مارينا'];
export const colours = [
  'Black|الأسود',
  'White|الأبيض',
  'Blue|الأزرق',
  'Green|الأخضر',
  'Red|الأحمر',
  'Grey|الرمادي',
];

/** By category, what a product's variants differ in. Each value has its share of the price, in percent. */
export const optionsOf: Record<string, Record<string, Record<string, number>>> = {
  Clothing: { Size: { S: 100, M: 100, L: 100, XL: 110 }, Fit: { Regular: 100, Tall: 105 } },
  Textiles: { Size: { Small: 100, Medium: 130, Large: 170 } },
};
