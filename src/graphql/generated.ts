import type { GraphQLResolveInfo, GraphQLScalarType, GraphQLScalarTypeConfig } from 'graphql';
import type { Product as ProductValue, ProductVariant } from '../domain/product.ts';
import type { ListFacets, Connection } from './connection.ts';
import type { Context } from './session.ts';
export type Maybe<T> = T | null;
export type InputMaybe<T> = Maybe<T>;
export type Omit<T, K extends keyof T> = Pick<T, Exclude<keyof T, K>>;
export type RequireFields<T, K extends keyof T> = Omit<T, K> & { [P in K]-?: NonNullable<T[P]> };
/** All built-in and custom scalars, mapped to their actual values */
export type Scalars = {
  ID: { input: string; output: string; }
  String: { input: string; output: string; }
  Boolean: { input: boolean; output: boolean; }
  Int: { input: number; output: number; }
  Float: { input: number; output: number; }
  DateTime: { input: number; output: number; }
  Decimal: { input: string; output: string; }
};

export type Attribute = {
  readonly __typename?: 'Attribute';
  readonly name: Scalars['String']['output'];
  readonly values: ReadonlyArray<Scalars['String']['output']>;
};

export type AttributeFacet = {
  readonly __typename?: 'AttributeFacet';
  readonly name: Scalars['String']['output'];
  readonly values: ReadonlyArray<ValueCount>;
};

export type AttributeInput = {
  readonly name: Scalars['String']['input'];
  readonly values: ReadonlyArray<Scalars['String']['input']>;
};

export type CategoryCount = {
  readonly __typename?: 'CategoryCount';
  readonly category: Scalars['String']['output'];
  readonly count: Scalars['Int']['output'];
};

export type DeletePayload = {
  readonly __typename?: 'DeletePayload';
  readonly deletedIds: ReadonlyArray<Scalars['ID']['output']>;
  readonly deletedKeys: ReadonlyArray<Scalars['String']['output']>;
  readonly userErrors: ReadonlyArray<UserError>;
};

export type Facets = {
  readonly __typename?: 'Facets';
  readonly attributes: ReadonlyArray<AttributeFacet>;
  readonly categories: ReadonlyArray<CategoryCount>;
  readonly highest?: Maybe<Money>;
  readonly lowest?: Maybe<Money>;
};

export type Image = {
  readonly __typename?: 'Image';
  readonly alt?: Maybe<Scalars['String']['output']>;
  readonly url: Scalars['String']['output'];
};

export type ImageInput = {
  readonly alt?: InputMaybe<Scalars['String']['input']>;
  readonly url: Scalars['String']['input'];
};

export type Money = {
  readonly __typename?: 'Money';
  readonly amount: Scalars['Decimal']['output'];
  readonly currencyCode: Scalars['String']['output'];
};

export type Mutation = {
  readonly __typename?: 'Mutation';
  readonly cancelSale?: Maybe<SalePayload>;
  readonly deleteProducts?: Maybe<DeletePayload>;
  readonly recordView?: Maybe<Scalars['Boolean']['output']>;
  readonly revertPrices?: Maybe<RevertPayload>;
  readonly scheduleSale?: Maybe<SalePayload>;
  readonly setPrices?: Maybe<ProductsPayload>;
  readonly upsertProducts?: Maybe<ProductsPayload>;
};


export type MutationCancelSaleArgs = {
  key: Scalars['String']['input'];
};


export type MutationDeleteProductsArgs = {
  keys: ReadonlyArray<Scalars['String']['input']>;
};


export type MutationRecordViewArgs = {
  key: Scalars['String']['input'];
};


export type MutationRevertPricesArgs = {
  changeId: Scalars['ID']['input'];
};


export type MutationScheduleSaleArgs = {
  input: SaleInput;
};


export type MutationSetPricesArgs = {
  input: SetPricesInput;
};


export type MutationUpsertProductsArgs = {
  products: ReadonlyArray<ProductInput>;
};

export type Node = {
  readonly id: Scalars['ID']['output'];
};

export type PageInfo = {
  readonly __typename?: 'PageInfo';
  readonly endCursor?: Maybe<Scalars['String']['output']>;
  readonly hasNextPage: Scalars['Boolean']['output'];
  readonly hasPreviousPage: Scalars['Boolean']['output'];
  readonly startCursor?: Maybe<Scalars['String']['output']>;
};

export type PriceInput = {
  readonly amount: Scalars['Decimal']['input'];
  readonly compareAt?: InputMaybe<Scalars['Decimal']['input']>;
  readonly ifAmountIs?: InputMaybe<Scalars['Decimal']['input']>;
  readonly key: Scalars['String']['input'];
};

export type PriceRange = {
  readonly __typename?: 'PriceRange';
  readonly highest: Money;
  readonly lowest: Money;
};

export type PriceRecord = {
  readonly __typename?: 'PriceRecord';
  readonly actor?: Maybe<Scalars['String']['output']>;
  readonly changeId?: Maybe<Scalars['ID']['output']>;
  readonly from: Scalars['DateTime']['output'];
  readonly price?: Maybe<Money>;
};

export type Product = Node & {
  readonly __typename?: 'Product';
  readonly attributes: ReadonlyArray<Attribute>;
  readonly categories: ReadonlyArray<Scalars['String']['output']>;
  readonly category?: Maybe<Scalars['String']['output']>;
  readonly compareAtPrice?: Maybe<Money>;
  readonly description?: Maybe<Scalars['String']['output']>;
  readonly id: Scalars['ID']['output'];
  readonly imageUrl?: Maybe<Scalars['String']['output']>;
  readonly images: ReadonlyArray<Image>;
  readonly inStock?: Maybe<Scalars['Boolean']['output']>;
  readonly key: Scalars['String']['output'];
  readonly name?: Maybe<Scalars['String']['output']>;
  readonly options: ReadonlyArray<Attribute>;
  readonly price?: Maybe<Money>;
  readonly priceRange?: Maybe<PriceRange>;
  readonly slug?: Maybe<Scalars['String']['output']>;
  readonly status: ProductStatus;
  readonly variants: ReadonlyArray<Variant>;
  readonly views?: Maybe<Scalars['Int']['output']>;
};


export type ProductCompareAtPriceArgs = {
  list?: InputMaybe<Scalars['String']['input']>;
};


export type ProductDescriptionArgs = {
  locale?: InputMaybe<Scalars['String']['input']>;
};


export type ProductNameArgs = {
  locale?: InputMaybe<Scalars['String']['input']>;
};


export type ProductPriceArgs = {
  list?: InputMaybe<Scalars['String']['input']>;
};


export type ProductPriceRangeArgs = {
  list?: InputMaybe<Scalars['String']['input']>;
};

export type ProductChange = {
  readonly __typename?: 'ProductChange';
  readonly key: Scalars['String']['output'];
  readonly product?: Maybe<Product>;
};

export type ProductConnection = {
  readonly __typename?: 'ProductConnection';
  readonly edges: ReadonlyArray<ProductEdge>;
  readonly facets?: Maybe<Facets>;
  readonly nodes: ReadonlyArray<Product>;
  readonly pageInfo: PageInfo;
  readonly totalCount?: Maybe<Scalars['Int']['output']>;
  readonly widenedTo?: Maybe<Scalars['String']['output']>;
};


export type ProductConnectionFacetsArgs = {
  multiSelect?: InputMaybe<Scalars['Boolean']['input']>;
};

export type ProductEdge = {
  readonly __typename?: 'ProductEdge';
  readonly cursor: Scalars['String']['output'];
  readonly node: Product;
};

export type ProductFilter = {
  readonly attributes?: InputMaybe<ReadonlyArray<AttributeInput>>;
  readonly categories?: InputMaybe<ReadonlyArray<Scalars['String']['input']>>;
  readonly inStock?: InputMaybe<Scalars['Boolean']['input']>;
  readonly maxPrice?: InputMaybe<Scalars['Decimal']['input']>;
  readonly minPrice?: InputMaybe<Scalars['Decimal']['input']>;
  readonly status?: InputMaybe<ProductStatus>;
};

export type ProductInput = {
  readonly attributes?: InputMaybe<ReadonlyArray<AttributeInput>>;
  readonly categories?: InputMaybe<ReadonlyArray<Scalars['String']['input']>>;
  readonly category?: InputMaybe<Scalars['String']['input']>;
  readonly description?: InputMaybe<Scalars['String']['input']>;
  readonly imageUrl?: InputMaybe<Scalars['String']['input']>;
  readonly images?: InputMaybe<ReadonlyArray<ImageInput>>;
  readonly inStock?: InputMaybe<Scalars['Boolean']['input']>;
  readonly key: Scalars['String']['input'];
  readonly name?: InputMaybe<Scalars['String']['input']>;
  readonly price?: InputMaybe<Scalars['Decimal']['input']>;
  readonly slug?: InputMaybe<Scalars['String']['input']>;
  readonly status?: InputMaybe<ProductStatus>;
  readonly translations?: InputMaybe<ReadonlyArray<TranslationInput>>;
  readonly variants?: InputMaybe<ReadonlyArray<VariantInput>>;
};

export type ProductSort =
  | 'KEY'
  | 'NAME'
  | 'NEWEST'
  | 'PRICE_ASC'
  | 'PRICE_DESC'
  | 'RELEVANCE';

export type ProductStatus =
  | 'ACTIVE'
  | 'DRAFT';

export type ProductsPayload = {
  readonly __typename?: 'ProductsPayload';
  readonly changeId?: Maybe<Scalars['ID']['output']>;
  readonly products: ReadonlyArray<Product>;
  readonly replayed: Scalars['Boolean']['output'];
  readonly userErrors: ReadonlyArray<UserError>;
};

export type Query = {
  readonly __typename?: 'Query';
  readonly node?: Maybe<Node>;
  readonly product?: Maybe<Product>;
  readonly products?: Maybe<ProductConnection>;
  readonly productsByKey: ReadonlyArray<Maybe<Product>>;
  readonly sales?: Maybe<ReadonlyArray<Sale>>;
  readonly variantsByKey: ReadonlyArray<Maybe<Variant>>;
};


export type QueryNodeArgs = {
  id: Scalars['ID']['input'];
};


export type QueryProductArgs = {
  includeDrafts?: InputMaybe<Scalars['Boolean']['input']>;
  key?: InputMaybe<Scalars['String']['input']>;
  slug?: InputMaybe<Scalars['String']['input']>;
};


export type QueryProductsArgs = {
  after?: InputMaybe<Scalars['String']['input']>;
  before?: InputMaybe<Scalars['String']['input']>;
  filter?: InputMaybe<ProductFilter>;
  first?: InputMaybe<Scalars['Int']['input']>;
  last?: InputMaybe<Scalars['Int']['input']>;
  list?: InputMaybe<Scalars['String']['input']>;
  locale?: InputMaybe<Scalars['String']['input']>;
  search?: InputMaybe<Scalars['String']['input']>;
  sort?: InputMaybe<ProductSort>;
};


export type QueryProductsByKeyArgs = {
  includeDrafts?: InputMaybe<Scalars['Boolean']['input']>;
  keys: ReadonlyArray<Scalars['String']['input']>;
};


export type QueryVariantsByKeyArgs = {
  keys: ReadonlyArray<Scalars['String']['input']>;
};

export type RevertPayload = {
  readonly __typename?: 'RevertPayload';
  readonly removedKeys: ReadonlyArray<Scalars['String']['output']>;
  readonly userErrors: ReadonlyArray<UserError>;
  readonly variantCount: Scalars['Int']['output'];
};

export type Sale = {
  readonly __typename?: 'Sale';
  readonly endsAt?: Maybe<Scalars['DateTime']['output']>;
  readonly key: Scalars['String']['output'];
  readonly list: Scalars['String']['output'];
  readonly startsAt: Scalars['DateTime']['output'];
  readonly variantCount: Scalars['Int']['output'];
};

export type SaleInput = {
  readonly dryRun?: InputMaybe<Scalars['Boolean']['input']>;
  readonly endsAt?: InputMaybe<Scalars['DateTime']['input']>;
  readonly filter?: InputMaybe<ProductFilter>;
  readonly key: Scalars['String']['input'];
  readonly list?: InputMaybe<Scalars['String']['input']>;
  readonly percentOff?: InputMaybe<Scalars['Decimal']['input']>;
  readonly prices?: InputMaybe<ReadonlyArray<PriceInput>>;
  readonly startsAt?: InputMaybe<Scalars['DateTime']['input']>;
};

export type SalePayload = {
  readonly __typename?: 'SalePayload';
  readonly changeId?: Maybe<Scalars['ID']['output']>;
  readonly sale?: Maybe<Sale>;
  readonly userErrors: ReadonlyArray<UserError>;
};

export type SelectedOption = {
  readonly __typename?: 'SelectedOption';
  readonly name: Scalars['String']['output'];
  readonly value: Scalars['String']['output'];
};

export type SelectedOptionInput = {
  readonly name: Scalars['String']['input'];
  readonly value: Scalars['String']['input'];
};

export type SetPricesInput = {
  readonly currencyCode?: InputMaybe<Scalars['String']['input']>;
  readonly dryRun?: InputMaybe<Scalars['Boolean']['input']>;
  readonly idempotencyKey?: InputMaybe<Scalars['String']['input']>;
  readonly list?: InputMaybe<Scalars['String']['input']>;
  readonly prices: ReadonlyArray<PriceInput>;
};

export type Subscription = {
  readonly __typename?: 'Subscription';
  readonly productChanged: ProductChange;
};


export type SubscriptionProductChangedArgs = {
  keys: ReadonlyArray<Scalars['String']['input']>;
};

export type TranslationInput = {
  readonly description?: InputMaybe<Scalars['String']['input']>;
  readonly locale: Scalars['String']['input'];
  readonly name?: InputMaybe<Scalars['String']['input']>;
};

export type UserError = {
  readonly __typename?: 'UserError';
  readonly code: UserErrorCode;
  readonly field?: Maybe<ReadonlyArray<Scalars['String']['output']>>;
  readonly message: Scalars['String']['output'];
};

export type UserErrorCode =
  | 'CURRENCY_MISMATCH'
  | 'DUPLICATE_KEY'
  | 'IDEMPOTENCY_CONFLICT'
  | 'INVALID_AMOUNT'
  | 'INVALID_VALUE'
  | 'NOT_FOUND'
  | 'PRICE_CHANGED'
  | 'PRICE_NOT_STORABLE';

export type ValueCount = {
  readonly __typename?: 'ValueCount';
  readonly count: Scalars['Int']['output'];
  readonly value: Scalars['String']['output'];
};

export type Variant = Node & {
  readonly __typename?: 'Variant';
  readonly compareAtPrice?: Maybe<Money>;
  readonly id: Scalars['ID']['output'];
  readonly imageUrl?: Maybe<Scalars['String']['output']>;
  readonly inStock?: Maybe<Scalars['Boolean']['output']>;
  readonly key: Scalars['String']['output'];
  readonly price?: Maybe<Money>;
  readonly priceHistory?: Maybe<ReadonlyArray<PriceRecord>>;
  readonly priorPrice?: Maybe<Money>;
  readonly product: Product;
  readonly saleEndsAt?: Maybe<Scalars['DateTime']['output']>;
  readonly selectedOptions: ReadonlyArray<SelectedOption>;
  readonly sku?: Maybe<Scalars['String']['output']>;
};


export type VariantCompareAtPriceArgs = {
  list?: InputMaybe<Scalars['String']['input']>;
};


export type VariantPriceArgs = {
  list?: InputMaybe<Scalars['String']['input']>;
};


export type VariantPriceHistoryArgs = {
  first?: InputMaybe<Scalars['Int']['input']>;
  list?: InputMaybe<Scalars['String']['input']>;
};


export type VariantPriorPriceArgs = {
  list?: InputMaybe<Scalars['String']['input']>;
};


export type VariantSaleEndsAtArgs = {
  list?: InputMaybe<Scalars['String']['input']>;
};

export type VariantInput = {
  readonly compareAt?: InputMaybe<Scalars['Decimal']['input']>;
  readonly imageUrl?: InputMaybe<Scalars['String']['input']>;
  readonly inStock?: InputMaybe<Scalars['Boolean']['input']>;
  readonly key: Scalars['String']['input'];
  readonly price?: InputMaybe<Scalars['Decimal']['input']>;
  readonly selectedOptions?: InputMaybe<ReadonlyArray<SelectedOptionInput>>;
  readonly sku?: InputMaybe<Scalars['String']['input']>;
};



export type ResolverTypeWrapper<T> = Promise<T> | T;


export type ResolverWithResolve<TResult, TParent, TContext, TArgs> = {
  resolve: ResolverFn<TResult, TParent, TContext, TArgs>;
};
export type Resolver<TResult, TParent = Record<PropertyKey, never>, TContext = Record<PropertyKey, never>, TArgs = Record<PropertyKey, never>> = ResolverFn<TResult, TParent, TContext, TArgs> | ResolverWithResolve<TResult, TParent, TContext, TArgs>;

export type ResolverFn<TResult, TParent, TContext, TArgs> = (
  parent: TParent,
  args: TArgs,
  context: TContext,
  info: GraphQLResolveInfo
) => Promise<TResult> | TResult;

export type SubscriptionSubscribeFn<TResult, TParent, TContext, TArgs> = (
  parent: TParent,
  args: TArgs,
  context: TContext,
  info: GraphQLResolveInfo
) => AsyncIterable<TResult> | Promise<AsyncIterable<TResult>>;

export type SubscriptionResolveFn<TResult, TParent, TContext, TArgs> = (
  parent: TParent,
  args: TArgs,
  context: TContext,
  info: GraphQLResolveInfo
) => TResult | Promise<TResult>;

export interface SubscriptionSubscriberObject<TResult, TKey extends string, TParent, TContext, TArgs> {
  subscribe: SubscriptionSubscribeFn<{ [key in TKey]: TResult }, TParent, TContext, TArgs>;
  resolve?: SubscriptionResolveFn<TResult, { [key in TKey]: TResult }, TContext, TArgs>;
}

export interface SubscriptionResolverObject<TResult, TParent, TContext, TArgs> {
  subscribe: SubscriptionSubscribeFn<any, TParent, TContext, TArgs>;
  resolve: SubscriptionResolveFn<TResult, any, TContext, TArgs>;
}

export type SubscriptionObject<TResult, TKey extends string, TParent, TContext, TArgs> =
  | SubscriptionSubscriberObject<TResult, TKey, TParent, TContext, TArgs>
  | SubscriptionResolverObject<TResult, TParent, TContext, TArgs>;

export type SubscriptionResolver<TResult, TKey extends string, TParent = Record<PropertyKey, never>, TContext = Record<PropertyKey, never>, TArgs = Record<PropertyKey, never>> =
  | ((...args: any[]) => SubscriptionObject<TResult, TKey, TParent, TContext, TArgs>)
  | SubscriptionObject<TResult, TKey, TParent, TContext, TArgs>;

export type TypeResolveFn<TTypes, TParent = Record<PropertyKey, never>, TContext = Record<PropertyKey, never>> = (
  parent: TParent,
  context: TContext,
  info: GraphQLResolveInfo
) => Maybe<TTypes> | Promise<Maybe<TTypes>>;

export type IsTypeOfResolverFn<T = Record<PropertyKey, never>, TContext = Record<PropertyKey, never>> = (obj: T, context: TContext, info: GraphQLResolveInfo) => boolean | Promise<boolean>;

export type NextResolverFn<T> = () => Promise<T>;

export type DirectiveResolverFn<TResult = Record<PropertyKey, never>, TParent = Record<PropertyKey, never>, TContext = Record<PropertyKey, never>, TArgs = Record<PropertyKey, never>> = (
  next: NextResolverFn<TResult>,
  parent: TParent,
  args: TArgs,
  context: TContext,
  info: GraphQLResolveInfo
) => TResult | Promise<TResult>;




/** Mapping of interface types */
export type ResolversInterfaceTypes<_RefType extends Record<string, unknown>> = {
  Node:
    | ( ProductValue )
    | ( ProductVariant )
  ;
};

/** Mapping between all available schema types and the resolvers types */
export type ResolversTypes = {
  Attribute: ResolverTypeWrapper<Attribute>;
  AttributeFacet: ResolverTypeWrapper<AttributeFacet>;
  AttributeInput: AttributeInput;
  Boolean: ResolverTypeWrapper<Scalars['Boolean']['output']>;
  CategoryCount: ResolverTypeWrapper<CategoryCount>;
  DateTime: ResolverTypeWrapper<Scalars['DateTime']['output']>;
  Decimal: ResolverTypeWrapper<Scalars['Decimal']['output']>;
  DeletePayload: ResolverTypeWrapper<DeletePayload>;
  Facets: ResolverTypeWrapper<ListFacets>;
  ID: ResolverTypeWrapper<Scalars['ID']['output']>;
  Image: ResolverTypeWrapper<Image>;
  ImageInput: ImageInput;
  Int: ResolverTypeWrapper<Scalars['Int']['output']>;
  Money: ResolverTypeWrapper<Money>;
  Mutation: ResolverTypeWrapper<Record<PropertyKey, never>>;
  Node: ResolverTypeWrapper<ResolversInterfaceTypes<ResolversTypes>['Node']>;
  PageInfo: ResolverTypeWrapper<PageInfo>;
  PriceInput: PriceInput;
  PriceRange: ResolverTypeWrapper<PriceRange>;
  PriceRecord: ResolverTypeWrapper<PriceRecord>;
  Product: ResolverTypeWrapper<ProductValue>;
  ProductChange: ResolverTypeWrapper<Omit<ProductChange, 'product'> & { product?: Maybe<ResolversTypes['Product']> }>;
  ProductConnection: ResolverTypeWrapper<Connection>;
  ProductEdge: ResolverTypeWrapper<Omit<ProductEdge, 'node'> & { node: ResolversTypes['Product'] }>;
  ProductFilter: ProductFilter;
  ProductInput: ProductInput;
  ProductSort: ProductSort;
  ProductStatus: ProductStatus;
  ProductsPayload: ResolverTypeWrapper<Omit<ProductsPayload, 'products'> & { products: ReadonlyArray<ResolversTypes['Product']> }>;
  Query: ResolverTypeWrapper<Record<PropertyKey, never>>;
  RevertPayload: ResolverTypeWrapper<RevertPayload>;
  Sale: ResolverTypeWrapper<Sale>;
  SaleInput: SaleInput;
  SalePayload: ResolverTypeWrapper<SalePayload>;
  SelectedOption: ResolverTypeWrapper<SelectedOption>;
  SelectedOptionInput: SelectedOptionInput;
  SetPricesInput: SetPricesInput;
  String: ResolverTypeWrapper<Scalars['String']['output']>;
  Subscription: ResolverTypeWrapper<Record<PropertyKey, never>>;
  TranslationInput: TranslationInput;
  UserError: ResolverTypeWrapper<UserError>;
  UserErrorCode: UserErrorCode;
  ValueCount: ResolverTypeWrapper<ValueCount>;
  Variant: ResolverTypeWrapper<ProductVariant>;
  VariantInput: VariantInput;
};

/** Mapping between all available schema types and the resolvers parents */
export type ResolversParentTypes = {
  Attribute: Attribute;
  AttributeFacet: AttributeFacet;
  AttributeInput: AttributeInput;
  Boolean: Scalars['Boolean']['output'];
  CategoryCount: CategoryCount;
  DateTime: Scalars['DateTime']['output'];
  Decimal: Scalars['Decimal']['output'];
  DeletePayload: DeletePayload;
  Facets: ListFacets;
  ID: Scalars['ID']['output'];
  Image: Image;
  ImageInput: ImageInput;
  Int: Scalars['Int']['output'];
  Money: Money;
  Mutation: Record<PropertyKey, never>;
  Node: ResolversInterfaceTypes<ResolversParentTypes>['Node'];
  PageInfo: PageInfo;
  PriceInput: PriceInput;
  PriceRange: PriceRange;
  PriceRecord: PriceRecord;
  Product: ProductValue;
  ProductChange: Omit<ProductChange, 'product'> & { product?: Maybe<ResolversParentTypes['Product']> };
  ProductConnection: Connection;
  ProductEdge: Omit<ProductEdge, 'node'> & { node: ResolversParentTypes['Product'] };
  ProductFilter: ProductFilter;
  ProductInput: ProductInput;
  ProductsPayload: Omit<ProductsPayload, 'products'> & { products: ReadonlyArray<ResolversParentTypes['Product']> };
  Query: Record<PropertyKey, never>;
  RevertPayload: RevertPayload;
  Sale: Sale;
  SaleInput: SaleInput;
  SalePayload: SalePayload;
  SelectedOption: SelectedOption;
  SelectedOptionInput: SelectedOptionInput;
  SetPricesInput: SetPricesInput;
  String: Scalars['String']['output'];
  Subscription: Record<PropertyKey, never>;
  TranslationInput: TranslationInput;
  UserError: UserError;
  ValueCount: ValueCount;
  Variant: ProductVariant;
  VariantInput: VariantInput;
};

export type ExplainDirectiveArgs = { };

export type ExplainDirectiveResolver<Result, Parent, ContextType = Context, Args = ExplainDirectiveArgs> = DirectiveResolverFn<Result, Parent, ContextType, Args>;

export type AttributeResolvers<ContextType = Context, ParentType extends ResolversParentTypes['Attribute'] = ResolversParentTypes['Attribute']> = {
  name?: Resolver<ResolversTypes['String'], ParentType, ContextType>;
  values?: Resolver<ReadonlyArray<ResolversTypes['String']>, ParentType, ContextType>;
};

export type AttributeFacetResolvers<ContextType = Context, ParentType extends ResolversParentTypes['AttributeFacet'] = ResolversParentTypes['AttributeFacet']> = {
  name?: Resolver<ResolversTypes['String'], ParentType, ContextType>;
  values?: Resolver<ReadonlyArray<ResolversTypes['ValueCount']>, ParentType, ContextType>;
};

export type CategoryCountResolvers<ContextType = Context, ParentType extends ResolversParentTypes['CategoryCount'] = ResolversParentTypes['CategoryCount']> = {
  category?: Resolver<ResolversTypes['String'], ParentType, ContextType>;
  count?: Resolver<ResolversTypes['Int'], ParentType, ContextType>;
};

export interface DateTimeScalarConfig extends GraphQLScalarTypeConfig<ResolversTypes['DateTime'], any> {
  name: 'DateTime';
}

export interface DecimalScalarConfig extends GraphQLScalarTypeConfig<ResolversTypes['Decimal'], any> {
  name: 'Decimal';
}

export type DeletePayloadResolvers<ContextType = Context, ParentType extends ResolversParentTypes['DeletePayload'] = ResolversParentTypes['DeletePayload']> = {
  deletedIds?: Resolver<ReadonlyArray<ResolversTypes['ID']>, ParentType, ContextType>;
  deletedKeys?: Resolver<ReadonlyArray<ResolversTypes['String']>, ParentType, ContextType>;
  userErrors?: Resolver<ReadonlyArray<ResolversTypes['UserError']>, ParentType, ContextType>;
};

export type FacetsResolvers<ContextType = Context, ParentType extends ResolversParentTypes['Facets'] = ResolversParentTypes['Facets']> = {
  attributes?: Resolver<ReadonlyArray<ResolversTypes['AttributeFacet']>, ParentType, ContextType>;
  categories?: Resolver<ReadonlyArray<ResolversTypes['CategoryCount']>, ParentType, ContextType>;
  highest?: Resolver<Maybe<ResolversTypes['Money']>, ParentType, ContextType>;
  lowest?: Resolver<Maybe<ResolversTypes['Money']>, ParentType, ContextType>;
};

export type ImageResolvers<ContextType = Context, ParentType extends ResolversParentTypes['Image'] = ResolversParentTypes['Image']> = {
  alt?: Resolver<Maybe<ResolversTypes['String']>, ParentType, ContextType>;
  url?: Resolver<ResolversTypes['String'], ParentType, ContextType>;
};

export type MoneyResolvers<ContextType = Context, ParentType extends ResolversParentTypes['Money'] = ResolversParentTypes['Money']> = {
  amount?: Resolver<ResolversTypes['Decimal'], ParentType, ContextType>;
  currencyCode?: Resolver<ResolversTypes['String'], ParentType, ContextType>;
};

export type MutationResolvers<ContextType = Context, ParentType extends ResolversParentTypes['Mutation'] = ResolversParentTypes['Mutation']> = {
  cancelSale?: Resolver<Maybe<ResolversTypes['SalePayload']>, ParentType, ContextType, RequireFields<MutationCancelSaleArgs, 'key'>>;
  deleteProducts?: Resolver<Maybe<ResolversTypes['DeletePayload']>, ParentType, ContextType, RequireFields<MutationDeleteProductsArgs, 'keys'>>;
  recordView?: Resolver<Maybe<ResolversTypes['Boolean']>, ParentType, ContextType, RequireFields<MutationRecordViewArgs, 'key'>>;
  revertPrices?: Resolver<Maybe<ResolversTypes['RevertPayload']>, ParentType, ContextType, RequireFields<MutationRevertPricesArgs, 'changeId'>>;
  scheduleSale?: Resolver<Maybe<ResolversTypes['SalePayload']>, ParentType, ContextType, RequireFields<MutationScheduleSaleArgs, 'input'>>;
  setPrices?: Resolver<Maybe<ResolversTypes['ProductsPayload']>, ParentType, ContextType, RequireFields<MutationSetPricesArgs, 'input'>>;
  upsertProducts?: Resolver<Maybe<ResolversTypes['ProductsPayload']>, ParentType, ContextType, RequireFields<MutationUpsertProductsArgs, 'products'>>;
};

export type NodeResolvers<ContextType = Context, ParentType extends ResolversParentTypes['Node'] = ResolversParentTypes['Node']> = {
  __resolveType: TypeResolveFn<'Product' | 'Variant', ParentType, ContextType>;
};

export type PageInfoResolvers<ContextType = Context, ParentType extends ResolversParentTypes['PageInfo'] = ResolversParentTypes['PageInfo']> = {
  endCursor?: Resolver<Maybe<ResolversTypes['String']>, ParentType, ContextType>;
  hasNextPage?: Resolver<ResolversTypes['Boolean'], ParentType, ContextType>;
  hasPreviousPage?: Resolver<ResolversTypes['Boolean'], ParentType, ContextType>;
  startCursor?: Resolver<Maybe<ResolversTypes['String']>, ParentType, ContextType>;
};

export type PriceRangeResolvers<ContextType = Context, ParentType extends ResolversParentTypes['PriceRange'] = ResolversParentTypes['PriceRange']> = {
  highest?: Resolver<ResolversTypes['Money'], ParentType, ContextType>;
  lowest?: Resolver<ResolversTypes['Money'], ParentType, ContextType>;
};

export type PriceRecordResolvers<ContextType = Context, ParentType extends ResolversParentTypes['PriceRecord'] = ResolversParentTypes['PriceRecord']> = {
  actor?: Resolver<Maybe<ResolversTypes['String']>, ParentType, ContextType>;
  changeId?: Resolver<Maybe<ResolversTypes['ID']>, ParentType, ContextType>;
  from?: Resolver<ResolversTypes['DateTime'], ParentType, ContextType>;
  price?: Resolver<Maybe<ResolversTypes['Money']>, ParentType, ContextType>;
};

export type ProductResolvers<ContextType = Context, ParentType extends ResolversParentTypes['Product'] = ResolversParentTypes['Product']> = {
  attributes?: Resolver<ReadonlyArray<ResolversTypes['Attribute']>, ParentType, ContextType>;
  categories?: Resolver<ReadonlyArray<ResolversTypes['String']>, ParentType, ContextType>;
  category?: Resolver<Maybe<ResolversTypes['String']>, ParentType, ContextType>;
  compareAtPrice?: Resolver<Maybe<ResolversTypes['Money']>, ParentType, ContextType, Partial<ProductCompareAtPriceArgs>>;
  description?: Resolver<Maybe<ResolversTypes['String']>, ParentType, ContextType, Partial<ProductDescriptionArgs>>;
  id?: Resolver<ResolversTypes['ID'], ParentType, ContextType>;
  imageUrl?: Resolver<Maybe<ResolversTypes['String']>, ParentType, ContextType>;
  images?: Resolver<ReadonlyArray<ResolversTypes['Image']>, ParentType, ContextType>;
  inStock?: Resolver<Maybe<ResolversTypes['Boolean']>, ParentType, ContextType>;
  key?: Resolver<ResolversTypes['String'], ParentType, ContextType>;
  name?: Resolver<Maybe<ResolversTypes['String']>, ParentType, ContextType, Partial<ProductNameArgs>>;
  options?: Resolver<ReadonlyArray<ResolversTypes['Attribute']>, ParentType, ContextType>;
  price?: Resolver<Maybe<ResolversTypes['Money']>, ParentType, ContextType, Partial<ProductPriceArgs>>;
  priceRange?: Resolver<Maybe<ResolversTypes['PriceRange']>, ParentType, ContextType, Partial<ProductPriceRangeArgs>>;
  slug?: Resolver<Maybe<ResolversTypes['String']>, ParentType, ContextType>;
  status?: Resolver<ResolversTypes['ProductStatus'], ParentType, ContextType>;
  variants?: Resolver<ReadonlyArray<ResolversTypes['Variant']>, ParentType, ContextType>;
  views?: Resolver<Maybe<ResolversTypes['Int']>, ParentType, ContextType>;
  __isTypeOf?: IsTypeOfResolverFn<ParentType, ContextType>;
};

export type ProductChangeResolvers<ContextType = Context, ParentType extends ResolversParentTypes['ProductChange'] = ResolversParentTypes['ProductChange']> = {
  key?: Resolver<ResolversTypes['String'], ParentType, ContextType>;
  product?: Resolver<Maybe<ResolversTypes['Product']>, ParentType, ContextType>;
};

export type ProductConnectionResolvers<ContextType = Context, ParentType extends ResolversParentTypes['ProductConnection'] = ResolversParentTypes['ProductConnection']> = {
  edges?: Resolver<ReadonlyArray<ResolversTypes['ProductEdge']>, ParentType, ContextType>;
  facets?: Resolver<Maybe<ResolversTypes['Facets']>, ParentType, ContextType, Partial<ProductConnectionFacetsArgs>>;
  nodes?: Resolver<ReadonlyArray<ResolversTypes['Product']>, ParentType, ContextType>;
  pageInfo?: Resolver<ResolversTypes['PageInfo'], ParentType, ContextType>;
  totalCount?: Resolver<Maybe<ResolversTypes['Int']>, ParentType, ContextType>;
  widenedTo?: Resolver<Maybe<ResolversTypes['String']>, ParentType, ContextType>;
};

export type ProductEdgeResolvers<ContextType = Context, ParentType extends ResolversParentTypes['ProductEdge'] = ResolversParentTypes['ProductEdge']> = {
  cursor?: Resolver<ResolversTypes['String'], ParentType, ContextType>;
  node?: Resolver<ResolversTypes['Product'], ParentType, ContextType>;
};

export type ProductsPayloadResolvers<ContextType = Context, ParentType extends ResolversParentTypes['ProductsPayload'] = ResolversParentTypes['ProductsPayload']> = {
  changeId?: Resolver<Maybe<ResolversTypes['ID']>, ParentType, ContextType>;
  products?: Resolver<ReadonlyArray<ResolversTypes['Product']>, ParentType, ContextType>;
  replayed?: Resolver<ResolversTypes['Boolean'], ParentType, ContextType>;
  userErrors?: Resolver<ReadonlyArray<ResolversTypes['UserError']>, ParentType, ContextType>;
};

export type QueryResolvers<ContextType = Context, ParentType extends ResolversParentTypes['Query'] = ResolversParentTypes['Query']> = {
  node?: Resolver<Maybe<ResolversTypes['Node']>, ParentType, ContextType, RequireFields<QueryNodeArgs, 'id'>>;
  product?: Resolver<Maybe<ResolversTypes['Product']>, ParentType, ContextType, Partial<QueryProductArgs>>;
  products?: Resolver<Maybe<ResolversTypes['ProductConnection']>, ParentType, ContextType, Partial<QueryProductsArgs>>;
  productsByKey?: Resolver<ReadonlyArray<Maybe<ResolversTypes['Product']>>, ParentType, ContextType, RequireFields<QueryProductsByKeyArgs, 'keys'>>;
  sales?: Resolver<Maybe<ReadonlyArray<ResolversTypes['Sale']>>, ParentType, ContextType>;
  variantsByKey?: Resolver<ReadonlyArray<Maybe<ResolversTypes['Variant']>>, ParentType, ContextType, RequireFields<QueryVariantsByKeyArgs, 'keys'>>;
};

export type RevertPayloadResolvers<ContextType = Context, ParentType extends ResolversParentTypes['RevertPayload'] = ResolversParentTypes['RevertPayload']> = {
  removedKeys?: Resolver<ReadonlyArray<ResolversTypes['String']>, ParentType, ContextType>;
  userErrors?: Resolver<ReadonlyArray<ResolversTypes['UserError']>, ParentType, ContextType>;
  variantCount?: Resolver<ResolversTypes['Int'], ParentType, ContextType>;
};

export type SaleResolvers<ContextType = Context, ParentType extends ResolversParentTypes['Sale'] = ResolversParentTypes['Sale']> = {
  endsAt?: Resolver<Maybe<ResolversTypes['DateTime']>, ParentType, ContextType>;
  key?: Resolver<ResolversTypes['String'], ParentType, ContextType>;
  list?: Resolver<ResolversTypes['String'], ParentType, ContextType>;
  startsAt?: Resolver<ResolversTypes['DateTime'], ParentType, ContextType>;
  variantCount?: Resolver<ResolversTypes['Int'], ParentType, ContextType>;
};

export type SalePayloadResolvers<ContextType = Context, ParentType extends ResolversParentTypes['SalePayload'] = ResolversParentTypes['SalePayload']> = {
  changeId?: Resolver<Maybe<ResolversTypes['ID']>, ParentType, ContextType>;
  sale?: Resolver<Maybe<ResolversTypes['Sale']>, ParentType, ContextType>;
  userErrors?: Resolver<ReadonlyArray<ResolversTypes['UserError']>, ParentType, ContextType>;
};

export type SelectedOptionResolvers<ContextType = Context, ParentType extends ResolversParentTypes['SelectedOption'] = ResolversParentTypes['SelectedOption']> = {
  name?: Resolver<ResolversTypes['String'], ParentType, ContextType>;
  value?: Resolver<ResolversTypes['String'], ParentType, ContextType>;
};

export type SubscriptionResolvers<ContextType = Context, ParentType extends ResolversParentTypes['Subscription'] = ResolversParentTypes['Subscription']> = {
  productChanged?: SubscriptionResolver<ResolversTypes['ProductChange'], "productChanged", ParentType, ContextType, RequireFields<SubscriptionProductChangedArgs, 'keys'>>;
};

export type UserErrorResolvers<ContextType = Context, ParentType extends ResolversParentTypes['UserError'] = ResolversParentTypes['UserError']> = {
  code?: Resolver<ResolversTypes['UserErrorCode'], ParentType, ContextType>;
  field?: Resolver<Maybe<ReadonlyArray<ResolversTypes['String']>>, ParentType, ContextType>;
  message?: Resolver<ResolversTypes['String'], ParentType, ContextType>;
};

export type ValueCountResolvers<ContextType = Context, ParentType extends ResolversParentTypes['ValueCount'] = ResolversParentTypes['ValueCount']> = {
  count?: Resolver<ResolversTypes['Int'], ParentType, ContextType>;
  value?: Resolver<ResolversTypes['String'], ParentType, ContextType>;
};

export type VariantResolvers<ContextType = Context, ParentType extends ResolversParentTypes['Variant'] = ResolversParentTypes['Variant']> = {
  compareAtPrice?: Resolver<Maybe<ResolversTypes['Money']>, ParentType, ContextType, Partial<VariantCompareAtPriceArgs>>;
  id?: Resolver<ResolversTypes['ID'], ParentType, ContextType>;
  imageUrl?: Resolver<Maybe<ResolversTypes['String']>, ParentType, ContextType>;
  inStock?: Resolver<Maybe<ResolversTypes['Boolean']>, ParentType, ContextType>;
  key?: Resolver<ResolversTypes['String'], ParentType, ContextType>;
  price?: Resolver<Maybe<ResolversTypes['Money']>, ParentType, ContextType, Partial<VariantPriceArgs>>;
  priceHistory?: Resolver<Maybe<ReadonlyArray<ResolversTypes['PriceRecord']>>, ParentType, ContextType, Partial<VariantPriceHistoryArgs>>;
  priorPrice?: Resolver<Maybe<ResolversTypes['Money']>, ParentType, ContextType, Partial<VariantPriorPriceArgs>>;
  product?: Resolver<ResolversTypes['Product'], ParentType, ContextType>;
  saleEndsAt?: Resolver<Maybe<ResolversTypes['DateTime']>, ParentType, ContextType, Partial<VariantSaleEndsAtArgs>>;
  selectedOptions?: Resolver<ReadonlyArray<ResolversTypes['SelectedOption']>, ParentType, ContextType>;
  sku?: Resolver<Maybe<ResolversTypes['String']>, ParentType, ContextType>;
  __isTypeOf?: IsTypeOfResolverFn<ParentType, ContextType>;
};

export type Resolvers<ContextType = Context> = {
  Attribute?: AttributeResolvers<ContextType>;
  AttributeFacet?: AttributeFacetResolvers<ContextType>;
  CategoryCount?: CategoryCountResolvers<ContextType>;
  DateTime?: GraphQLScalarType;
  Decimal?: GraphQLScalarType;
  DeletePayload?: DeletePayloadResolvers<ContextType>;
  Facets?: FacetsResolvers<ContextType>;
  Image?: ImageResolvers<ContextType>;
  Money?: MoneyResolvers<ContextType>;
  Mutation?: MutationResolvers<ContextType>;
  Node?: NodeResolvers<ContextType>;
  PageInfo?: PageInfoResolvers<ContextType>;
  PriceRange?: PriceRangeResolvers<ContextType>;
  PriceRecord?: PriceRecordResolvers<ContextType>;
  Product?: ProductResolvers<ContextType>;
  ProductChange?: ProductChangeResolvers<ContextType>;
  ProductConnection?: ProductConnectionResolvers<ContextType>;
  ProductEdge?: ProductEdgeResolvers<ContextType>;
  ProductsPayload?: ProductsPayloadResolvers<ContextType>;
  Query?: QueryResolvers<ContextType>;
  RevertPayload?: RevertPayloadResolvers<ContextType>;
  Sale?: SaleResolvers<ContextType>;
  SalePayload?: SalePayloadResolvers<ContextType>;
  SelectedOption?: SelectedOptionResolvers<ContextType>;
  Subscription?: SubscriptionResolvers<ContextType>;
  UserError?: UserErrorResolvers<ContextType>;
  ValueCount?: ValueCountResolvers<ContextType>;
  Variant?: VariantResolvers<ContextType>;
};

export type DirectiveResolvers<ContextType = Context> = {
  explain?: ExplainDirectiveResolver<any, any, ContextType>;
};
