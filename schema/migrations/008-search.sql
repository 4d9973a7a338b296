-- Search and name order. Indexes on attached tables may call the text functions of 001, so those stay as they are.

-- As `fold`, for the capitals of every script. Under the locale C, lower() knows only ASCII.
create function shelfgate.caseless(original text) returns text
language plpgsql immutable strict parallel safe as $$
declare
  folded text collate "C" := shelfgate.fold(original);
begin
  if octet_length(folded) = length(folded) or folded !~
    '[\u0126-\u03af\u03cf-\u03ff\u0460-\u0556\u10a0-\u10cd\u13a0-\u13f5\u1c89-\u1cbf\u1efa-\u1efe\u2132\u2183\u2c00-\u2cf2\ua640-\ua7f5\U00010400-\U0001e921]'
  then
    return folded;
  end if;
  return translate(folded,
    'ĦŊŦƁƂƄƆƇƉƊƋƎƏƐƑƓƔƖƗƘƜƝƟƢƤƦƧƩƬƮƱƲƳƵƷƸƼǤǶǷȜȠȢȤȺȻȽȾɁɃɄɅɆɈɊɌɎͰͲͶͿϏϘϚϜϞϠϢϤϦϨϪϬϮϷϺϽϾϿѠѢѤѦѨѪѬѮѰѲѴѸѺѼѾҀҊҌҎҒҔ'
    'ҖҘҚҜҞҠҢҤҦҨҪҬҮҰҲҴҶҸҺҼҾӀӃӅӇӉӋӍӔӘӠӨӶӺӼӾԀԂԄԆԈԊԌԎԐԒԔԖԘԚԜԞԠԢԤԦԨԪԬԮԱԲԳԴԵԶԷԸԹԺԻԼԽԾԿՀՁՂՃՄՅՆՇՈՉՊՋՌՍՎՏՐՑՒՓՔՕՖႠႡ'
    'ႢႣႤႥႦႧႨႩႪႫႬႭႮႯႰႱႲႳႴႵႶႷႸႹႺႻႼႽႾႿჀჁჂჃჄჅჇჍᎠᎡᎢᎣᎤᎥᎦᎧᎨᎩᎪᎫᎬᎭᎮᎯᎰᎱᎲᎳᎴᎵᎶᎷᎸᎹᎺᎻᎼᎽᎾᎿᏀᏁᏂᏃᏄᏅᏆᏇᏈᏉᏊᏋᏌᏍᏎᏏᏐᏑᏒᏓᏔᏕᏖᏗᏘᏙᏚᏛᏜᏝ'
    'ᏞᏟᏠᏡᏢᏣᏤᏥᏦᏧᏨᏩᏪᏫᏬᏭᏮᏯᏰᏱᏲᏳᏴᏵᲉᲐᲑᲒᲓᲔᲕᲖᲗᲘᲙᲚᲛᲜᲝᲞᲟᲠᲡᲢᲣᲤᲥᲦᲧᲨᲩᲪᲫᲬᲭᲮᲯᲰᲱᲲᲳᲴᲵᲶᲷᲸᲹᲺᲽᲾᲿỺỼỾℲↃⰀⰁⰂⰃⰄⰅⰆⰇⰈⰉⰊⰋⰌⰍⰎⰏⰐⰑⰒⰓⰔⰕⰖⰗ'
    'ⰘⰙⰚⰛⰜⰝⰞⰟⰠⰡⰢⰣⰤⰥⰦⰧⰨⰩⰪⰫⰬⰭⰮⰯⱠⱢⱣⱤⱧⱩⱫⱭⱮⱯⱰⱲⱵⱾⱿⲀⲂⲄⲆⲈⲊⲌⲎⲐⲒⲔⲖⲘⲚⲜⲞⲠⲢⲤⲦⲨⲪⲬⲮⲰⲲⲴⲶⲸⲺⲼⲾⳀⳂⳄⳆⳈⳊⳌⳎⳐⳒⳔⳖⳘⳚⳜⳞⳠⳢⳫⳭⳲꙀꙂꙄꙆꙈꙊꙌꙎ'
    'ꙐꙒꙔꙖꙘꙚꙜꙞꙠꙢꙤꙦꙨꙪꙬꚀꚂꚄꚆꚈꚊꚌꚎꚐꚒꚔꚖꚘꚚꜢꜤꜦꜨꜪꜬꜮꜲꜴꜶꜸꜺꜼꜾꝀꝂꝄꝆꝈꝊꝌꝎꝐꝒꝔꝖꝘꝚꝜꝞꝠꝢꝤꝦꝨꝪꝬꝮꝹꝻꝽꝾꞀꞂꞄꞆꞋꞍꞐꞒꞖꞘꞚꞜꞞꞠꞢꞤꞦꞨꞪꞫꞬꞭꞮꞰꞱꞲꞳꞴꞶ'
    'ꞸꞺꞼꞾꟀꟂꟄꟅꟆꟇꟉꟋꟌ꟎Ꟑ꟒꟔ꟖꟘꟚꟜꟵ𐐀𐐁𐐂𐐃𐐄𐐅𐐆𐐇𐐈𐐉𐐊𐐋𐐌𐐍𐐎𐐏𐐐𐐑𐐒𐐓𐐔𐐕𐐖𐐗𐐘𐐙𐐚𐐛𐐜𐐝𐐞𐐟𐐠𐐡𐐢𐐣𐐤𐐥𐐦𐐧𐒰𐒱𐒲𐒳𐒴𐒵𐒶𐒷𐒸𐒹𐒺𐒻𐒼𐒽𐒾𐒿𐓀𐓁𐓂𐓃𐓄𐓅𐓆𐓇𐓈𐓉𐓊𐓋𐓌𐓍𐓎𐓏𐓐𐓑𐓒𐓓𐕰𐕱'
    '𐕲𐕳𐕴𐕵𐕶𐕷𐕸𐕹𐕺𐕼𐕽𐕾𐕿𐖀𐖁𐖂𐖃𐖄𐖅𐖆𐖇𐖈𐖉𐖊𐖌𐖍𐖎𐖏𐖐𐖑𐖒𐖔𐖕𐲀𐲁𐲂𐲃𐲄𐲅𐲆𐲇𐲈𐲉𐲊𐲋𐲌𐲍𐲎𐲏𐲐𐲑𐲒𐲓𐲔𐲕𐲖𐲗𐲘𐲙𐲚𐲛𐲜𐲝𐲞𐲟𐲠𐲡𐲢𐲣𐲤𐲥𐲦𐲧𐲨𐲩𐲪𐲫𐲬𐲭𐲮𐲯𐲰𐲱𐲲𐵐𐵑𐵒𐵓𐵔𐵕𐵖𐵗𐵘𐵙𐵚𐵛𐵜𐵝𐵞𐵟'
    '𐵠𐵡𐵢𐵣𐵤𐵥𑢠𑢡𑢢𑢣𑢤𑢥𑢦𑢧𑢨𑢩𑢪𑢫𑢬𑢭𑢮𑢯𑢰𑢱𑢲𑢳𑢴𑢵𑢶𑢷𑢸𑢹𑢺𑢻𑢼𑢽𑢾𑢿𖹀𖹁𖹂𖹃𖹄𖹅𖹆𖹇𖹈𖹉𖹊𖹋𖹌𖹍𖹎𖹏𖹐𖹑𖹒𖹓𖹔𖹕𖹖𖹗𖹘𖹙𖹚𖹛𖹜𖹝𖹞𖹟𖺠𖺡𖺢𖺣𖺤𖺥𖺦𖺧𖺨𖺩𖺪𖺫𖺬𖺭𖺮𖺯𖺰𖺱𖺲𖺳𖺴𖺵𖺶𖺷𖺸𞤀𞤁𞤂𞤃𞤄'
    '𞤅𞤆𞤇𞤈𞤉𞤊𞤋𞤌𞤍𞤎𞤏𞤐𞤑𞤒𞤓𞤔𞤕𞤖𞤗𞤘𞤙𞤚𞤛𞤜𞤝𞤞𞤟𞤠𞤡',
    'ħŋŧɓƃƅɔƈɖɗƌǝəɛƒɠɣɩɨƙɯɲɵƣƥʀƨʃƭʈʊʋƴƶʒƹƽǥƕƿȝƞȣȥⱥȼƚⱦɂƀʉʌɇɉɋɍɏͱͳͷϳϗϙϛϝϟϡϣϥϧϩϫϭϯϸϻͻͼͽѡѣѥѧѩѫѭѯѱѳѵѹѻѽѿҁҋҍҏғҕ'
    'җҙқҝҟҡңҥҧҩҫҭүұҳҵҷҹһҽҿӏӄӆӈӊӌӎӕәӡөӷӻӽӿԁԃԅԇԉԋԍԏԑԓԕԗԙԛԝԟԡԣԥԧԩԫԭԯաբգդեզէըթժիլխծկհձղճմյնշոչպջռսվտրցւփքօֆⴀⴁ'
    'ⴂⴃⴄⴅⴆⴇⴈⴉⴊⴋⴌⴍⴎⴏⴐⴑⴒⴓⴔⴕⴖⴗⴘⴙⴚⴛⴜⴝⴞⴟⴠⴡⴢⴣⴤⴥⴧⴭꭰꭱꭲꭳꭴꭵꭶꭷꭸꭹꭺꭻꭼꭽꭾꭿꮀꮁꮂꮃꮄꮅꮆꮇꮈꮉꮊꮋꮌꮍꮎꮏꮐꮑꮒꮓꮔꮕꮖꮗꮘꮙꮚꮛꮜꮝꮞꮟꮠꮡꮢꮣꮤꮥꮦꮧꮨꮩꮪꮫꮬꮭ'
    'ꮮꮯꮰꮱꮲꮳꮴꮵꮶꮷꮸꮹꮺꮻꮼꮽꮾꮿᏸᏹᏺᏻᏼᏽᲊაბგდევზთიკლმნოპჟრსტუფქღყშჩცძწჭხჯჰჱჲჳჴჵჶჷჸჹჺჽჾჿỻỽỿⅎↄⰰⰱⰲⰳⰴⰵⰶⰷⰸⰹⰺⰻⰼⰽⰾⰿⱀⱁⱂⱃⱄⱅⱆⱇ'
    'ⱈⱉⱊⱋⱌⱍⱎⱏⱐⱑⱒⱓⱔⱕⱖⱗⱘⱙⱚⱛⱜⱝⱞⱟⱡɫᵽɽⱨⱪⱬɑɱɐɒⱳⱶȿɀⲁⲃⲅⲇⲉⲋⲍⲏⲑⲓⲕⲗⲙⲛⲝⲟⲡⲣⲥⲧⲩⲫⲭⲯⲱⲳⲵⲷⲹⲻⲽⲿⳁⳃⳅⳇⳉⳋⳍⳏⳑⳓⳕⳗⳙⳛⳝⳟⳡⳣⳬⳮⳳꙁꙃꙅꙇꙉꙋꙍꙏ'
    'ꙑꙓꙕꙗꙙꙛꙝꙟꙡꙣꙥꙧꙩꙫꙭꚁꚃꚅꚇꚉꚋꚍꚏꚑꚓꚕꚗꚙꚛꜣꜥꜧꜩꜫꜭꜯꜳꜵꜷꜹꜻꜽꜿꝁꝃꝅꝇꝉꝋꝍꝏꝑꝓꝕꝗꝙꝛꝝꝟꝡꝣꝥꝧꝩꝫꝭꝯꝺꝼᵹꝿꞁꞃꞅꞇꞌɥꞑꞓꞗꞙꞛꞝꞟꞡꞣꞥꞧꞩɦɜɡɬɪʞʇʝꭓꞵꞷ'
    'ꞹꞻꞽꞿꟁꟃꞔʂᶎꟈꟊɤꟍ꟏ꟑꟓꟕꟗꟙꟛƛꟶ𐐨𐐩𐐪𐐫𐐬𐐭𐐮𐐯𐐰𐐱𐐲𐐳𐐴𐐵𐐶𐐷𐐸𐐹𐐺𐐻𐐼𐐽𐐾𐐿𐑀𐑁𐑂𐑃𐑄𐑅𐑆𐑇𐑈𐑉𐑊𐑋𐑌𐑍𐑎𐑏𐓘𐓙𐓚𐓛𐓜𐓝𐓞𐓟𐓠𐓡𐓢𐓣𐓤𐓥𐓦𐓧𐓨𐓩𐓪𐓫𐓬𐓭𐓮𐓯𐓰𐓱𐓲𐓳𐓴𐓵𐓶𐓷𐓸𐓹𐓺𐓻𐖗𐖘'
    '𐖙𐖚𐖛𐖜𐖝𐖞𐖟𐖠𐖡𐖣𐖤𐖥𐖦𐖧𐖨𐖩𐖪𐖫𐖬𐖭𐖮𐖯𐖰𐖱𐖳𐖴𐖵𐖶𐖷𐖸𐖹𐖻𐖼𐳀𐳁𐳂𐳃𐳄𐳅𐳆𐳇𐳈𐳉𐳊𐳋𐳌𐳍𐳎𐳏𐳐𐳑𐳒𐳓𐳔𐳕𐳖𐳗𐳘𐳙𐳚𐳛𐳜𐳝𐳞𐳟𐳠𐳡𐳢𐳣𐳤𐳥𐳦𐳧𐳨𐳩𐳪𐳫𐳬𐳭𐳮𐳯𐳰𐳱𐳲𐵰𐵱𐵲𐵳𐵴𐵵𐵶𐵷𐵸𐵹𐵺𐵻𐵼𐵽𐵾𐵿'
    '𐶀𐶁𐶂𐶃𐶄𐶅𑣀𑣁𑣂𑣃𑣄𑣅𑣆𑣇𑣈𑣉𑣊𑣋𑣌𑣍𑣎𑣏𑣐𑣑𑣒𑣓𑣔𑣕𑣖𑣗𑣘𑣙𑣚𑣛𑣜𑣝𑣞𑣟𖹠𖹡𖹢𖹣𖹤𖹥𖹦𖹧𖹨𖹩𖹪𖹫𖹬𖹭𖹮𖹯𖹰𖹱𖹲𖹳𖹴𖹵𖹶𖹷𖹸𖹹𖹺𖹻𖹼𖹽𖹾𖹿𖺻𖺼𖺽𖺾𖺿𖻀𖻁𖻂𖻃𖻄𖻅𖻆𖻇𖻈𖻉𖻊𖻋𖻌𖻍𖻎𖻏𖻐𖻑𖻒𖻓𞤢𞤣𞤤𞤥𞤦'
    '𞤧𞤨𞤩𞤪𞤫𞤬𞤭𞤮𞤯𞤰𞤱𞤲𞤳𞤴𞤵𞤶𞤷𞤸𞤹𞤺𞤻𞤼𞤽𞤾𞤿𞥀𞥁𞥂𞥃');
end $$;

-- The words of a text. A decimal number is one, and so is each character of a script without spaces. The
-- record separator, U+001E, stays as a word: it stands between texts. With `parts_numbers`, `250ml` is two words.
create function shelfgate.search_words(original text, parts_numbers boolean default false) returns text[]
language plpgsql immutable strict parallel safe as $$
declare
  -- Folding would turn these two signs into letters of the word before them.
  spaced text collate "C" := shelfgate.caseless(replace(replace(original, '™', ' '), '℠', ' '));
begin
  if octet_length(spaced) > length(spaced) then
    spaced := regexp_replace(replace(spaced, '٫', '.'),
      '[\u0e00-\u0fff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\U00020000-\U0003ffff]', ' \& ', 'g');
  end if;
  spaced := regexp_replace(spaced,
    '[\u0001-\u001d\u001f\u0021-\u002b\u002d\u002f\u003a-\u0040\u005b-\u0060\u007b-\u00bf\u00d7\u02bc\u060c\u061b\u061f\u066a-\u066d\u06d4\u0964\u0965\u2000-\u2bff\u3000-\u3004\u3008-\u303f\u30fb\ufe0f\U0001f000-\U0001faff]+',
    ' ', 'g');
  spaced := replace(spaced, ',', '.');
  if spaced ~ '[0-9]\.[0-9]' then
    spaced := regexp_replace(spaced, '(?<![0-9])\.|\.(?![0-9])', ' ', 'g');
  else
    spaced := replace(spaced, '.', ' ');
  end if;
  if parts_numbers then
    spaced := regexp_replace(spaced, '[0-9.]+', ' \& ', 'g');
  end if;
  if octet_length(spaced) > 500 then
    -- A lexeme may have 2,046 bytes at most.
    spaced := regexp_replace(spaced, '([^ ]{200})[^ ]+', '\1', 'g');
  end if;
  return array_remove(string_to_array(spaced, ' '), '');
end $$;

-- All that a product is found by. Each lexeme is a mark, the tag, and then a word:
--
--   no mark  a word, with its position. Its weight is A in a name, B in a code and C in a detail.
--            In names and details, digits and letters are separate words.
--   ^        the first word of a name
--   ~        a word backwards, so that the index finds it by its end
--   =        a whole code backwards, without its punctuation
--
-- The limits keep it below the 1 MB at which Postgres would fail the write.
create function shelfgate.search_vector(tag text, name text, names jsonb, codes text[], details text[])
returns tsvector language plpgsql immutable parallel safe cost 1000 as $$
declare
  gap constant text := E' \x1e ';
  texts text[];
  lexemes text[] := '{}';
  place integer := 0;
  weight text;
  is_first boolean;
  code text;
  word text collate "C";
begin
  if names <> '{}' then
    name := concat_ws(gap, name, (select string_agg(value, gap) from jsonb_each_text(names)));
  end if;
  texts := array[left(name, 5000), left(array_to_string(details, gap), 10000), left(array_to_string(codes, gap), 60000)];
  for part in 1 .. 3 loop
    continue when coalesce(texts[part], '') = '';
    weight := substr('ACB', part, 1) || ' ';
    is_first := part = 1;
    code := '';
    foreach word in array (shelfgate.search_words(texts[part], part < 3))[:case when part < 3 then 5000 else 15000 end]
      || E'\x1e'::text
    loop
      place := place + 1;
      if word = E'\x1e' then
        if code <> '' then lexemes := lexemes || ('=' || tag || reverse(right(code, 200)) || ' '); end if;
        is_first := part = 1;
        code := '';
      elsif part = 3 then
        code := code || word;
        lexemes := lexemes || (tag || word || ':' || place || weight);
      else
        lexemes := lexemes || (tag || word || ':' || place || weight
          || case when is_first then '^' || tag || word || ':' || place || weight else '' end
          || case when length(word) > 2 and word > '9~' then '~' || tag || reverse(word) || ' ' else '' end);
        is_first := false;
      end if;
    end loop;
  end loop;
  return array_to_string(lexemes, '')::tsvector;
end $$;

-- How many words a name has. Among equal matches, the shorter name comes first.
create function shelfgate.name_size(name text) returns integer language sql immutable parallel safe as $$
  select least(cardinality(string_to_array(name collate "C", ' ')), 999)
$$;

-- The number, from 0, of the first of the queries that the words meet.
create function shelfgate.first_met(words tsvector, queries tsquery[]) returns integer
language plpgsql immutable strict parallel safe as $$
begin
  for place in 1 .. cardinality(queries) loop
    if words @@ queries[place] then return place - 1; end if;
  end loop;
  return cardinality(queries);
end $$;

-- What names sort by. A number sorts by its value, having its length put before it. `letters` has pairs: one of
-- a language's own letters, and text that sorts in its place.
create function shelfgate.name_key(name text, letters text[] default '{}') returns text
language plpgsql immutable strict parallel safe as $$
declare
  sorted text collate "C" := left(name, 200);
  parts text[];
  digits integer;
begin
  if letters <> '{}' then
    sorted := normalize(sorted, nfc);
    for place in 1 .. cardinality(letters) by 2 loop
      sorted := replace(sorted, letters[place], letters[place + 1]);
    end loop;
  end if;
  parts := string_to_array(regexp_replace(replace(shelfgate.caseless(sorted) collate "C", E'\x1e', ' '),
    '[0-9]+(?:[.,][0-9]+)?', E'\x1e\\&\x1e', 'g'), E'\x1e');
  for place in 2 .. cardinality(parts) by 2 loop
    parts[place] := ltrim(replace(parts[place], ',', '.'), '0');
    digits := length(split_part(parts[place], '.', 1));
    parts[place] := case when digits < 9 then '' else '9' end || chr(48 + least(digits, 78)) || parts[place];
  end loop;
  return left(array_to_string(parts, ''), 250);
end $$;

-- `migrate` builds the indexes for locales again.
do $$
declare
  outdated regclass;
begin
  for outdated in select c.oid from pg_catalog.pg_class c
    where c.relnamespace = 'shelfgate'::regnamespace and c.relname ~ '^products_by_name_[0-9a-f]{8}$'
  loop
    execute format('drop index %s', outdated);
  end loop;
end $$;
alter table shelfgate.products drop search, drop sort_name,
  add sort_name text collate "C" generated always as (shelfgate.name_key(name)) stored;
-- With the category last, a page of one category skips the others' rows without reading them.
create index products_by_name on shelfgate.products (tenant_id, sort_name, key, category);

-- Each product's words, apart from its row, so that a change of price or stock leaves them alone. `words` is null
-- only within a statement that has outdated them.
create table shelfgate.search_documents (
  tenant_id text collate "C" not null,
  key text collate "C" not null,
  size smallint not null default 0,
  words tsvector
);

-- With this in every lexeme, a search reads only its own tenant's part of the index.
create function shelfgate.search_tag(tenant_id text) returns text language sql stable parallel safe as $$
  select left(encode(sha256(convert_to(tenant_id, 'UTF8')), 'hex'), 5)
$$;

-- Without statistics, Postgres may look a key up by any index that starts with the tenant, and read all of the tenant's
-- entries each time. Only the right index can give a range of keys in order, so these two ask for that.
create function shelfgate.product_row(tenant text, product text) returns setof shelfgate.products
language sql stable parallel safe as $$
  select * from shelfgate.products
  where tenant_id = (select tenant) and key between product and product
  order by key limit 1
$$;

create function shelfgate.product_words(tenant text, product text, name text, names jsonb, attributes jsonb)
returns tsvector language plpgsql stable as $$
declare
  codes text[] := array[product];
  details text[];
  variant record;
begin
  for variant in select sku, options from shelfgate.variants
    where tenant_id = tenant and product_key between product and product
    order by product_key
  loop
    codes := codes || variant.sku;
    attributes := attributes || variant.options;
  end loop;
  if attributes <> '[]' then
    details := array(select distinct (value ->> 'value') collate "C" from jsonb_array_elements(attributes));
  end if;
  return shelfgate.search_vector(shelfgate.search_tag(tenant), name, names, codes, details);
end $$;

insert into shelfgate.search_documents
select tenant_id, key, shelfgate.name_size(name), shelfgate.product_words(tenant_id, key, name, names, attributes)
from shelfgate.products;
alter table shelfgate.search_documents add primary key (tenant_id, key);
-- Every row meets the condition. It keeps lookups by key off this index, which Postgres may think as good.
create index search_documents_by_size on shelfgate.search_documents (tenant_id, size, key) where size >= 0;
create index search_documents_outdated on shelfgate.search_documents (tenant_id) where words is null;
create index search_documents_by_word on shelfgate.search_documents using gin (words);

-- Writers first mark a document as outdated, which locks it, and then renew it in a statement of its own. That
-- statement sees all that the previous holder of the lock committed. Under a stricter isolation level, the
-- marking fails instead. A product is so read once, however many of its variants a statement changed.
create function shelfgate.renew_documents() returns void
language plpgsql set enable_bitmapscan = off as $$
begin
  update shelfgate.search_documents d set (size, words) = (
    select shelfgate.name_size(p.name),
      -- A subscriber may be sent a variant before its product.
      case when p.key is null then '' else shelfgate.product_words(p.tenant_id, p.key, p.name, p.names, p.attributes) end
    from (select) one left join shelfgate.product_row(d.tenant_id, d.key) p on true)
  where words is null;
end $$;

-- The triggers' plans are kept, and so must not follow the size that a table had at first. Every search reads the
-- index's whole list of pending entries, so that is kept short, except during a large insert.
create function shelfgate.index_products() returns trigger
language plpgsql security definer set search_path = pg_catalog, pg_temp
set jit = off set plan_cache_mode = force_generic_plan set enable_seqscan = off set enable_hashjoin = off
set enable_mergejoin = off set enable_sort = off set gin_pending_list_limit = 64 as $$
declare
  is_large boolean;
begin
  if tg_op = 'TRUNCATE' then
    delete from shelfgate.search_documents;
  elsif tg_level = 'ROW' then
    if tg_op <> 'INSERT' and (old.tenant_id, old.key) is distinct from (new.tenant_id, new.key) then
      delete from shelfgate.search_documents where tenant_id = old.tenant_id and key = old.key
        -- The same statement may have given the key to another product.
        and not exists (select from shelfgate.product_row(old.tenant_id, old.key));
    end if;
    if tg_op <> 'DELETE' then
      insert into shelfgate.search_documents values (new.tenant_id, new.key)
      on conflict (tenant_id, key) do update set words = null where search_documents.words is not null;
    end if;
    if tg_nargs = 0 then return null; end if;
  elsif tg_op = 'INSERT' then
    is_large := exists (select from new_rows offset 1000);
    if is_large then set local gin_pending_list_limit = 16384; end if;
    insert into shelfgate.search_documents
    select tenant_id, key, shelfgate.name_size(name), shelfgate.product_words(tenant_id, key, name, names, attributes)
    from new_rows on conflict (tenant_id, key) do update set words = null;
    if is_large then perform gin_clean_pending_list('shelfgate.search_documents_by_word'); end if;
  elsif tg_op = 'DELETE' then
    delete from shelfgate.search_documents d using old_rows gone
    where d.tenant_id = gone.tenant_id and d.key = gone.key
      and not exists (select from shelfgate.product_row(gone.tenant_id, gone.key));
  end if;
  perform shelfgate.renew_documents();
  return null;
end $$;

create function shelfgate.index_variants() returns trigger
language plpgsql security definer set search_path = pg_catalog, pg_temp
set jit = off set plan_cache_mode = force_generic_plan set enable_seqscan = off set enable_hashjoin = off
set enable_mergejoin = off set enable_sort = off set gin_pending_list_limit = 64 as $$
begin
  if tg_op = 'TRUNCATE' and tg_when = 'BEFORE' then
    update shelfgate.search_documents set words = null
    where (tenant_id, key) in (select tenant_id, product_key from shelfgate.variants);
    return null;
  elsif tg_level = 'ROW' then
    if tg_op <> 'INSERT' then
      update shelfgate.search_documents set words = null
      where tenant_id = old.tenant_id and key = old.product_key and words is not null;
    end if;
    if tg_op <> 'DELETE' then
      insert into shelfgate.search_documents values (new.tenant_id, new.product_key)
      on conflict (tenant_id, key) do update set words = null where search_documents.words is not null;
    end if;
    if tg_nargs = 0 then return null; end if;
  elsif tg_op = 'INSERT' then
    insert into shelfgate.search_documents
    select distinct tenant_id, product_key from new_rows where sku is not null or options <> '[]' order by 1, 2
    on conflict (tenant_id, key) do update set words = null;
  elsif tg_op = 'DELETE' then
    update shelfgate.search_documents set words = null
    where (tenant_id, key) in (select tenant_id, product_key from old_rows where sku is not null or options <> '[]');
  end if;
  perform shelfgate.renew_documents();
  return null;
end $$;

create function shelfgate.ignore_row() returns trigger language plpgsql as $$ begin return null; end $$;

revoke all on function shelfgate.index_products, shelfgate.index_variants, shelfgate.renew_documents from public;

do $$
declare
  relation text;
  columns text;
begin
  for relation, columns in values
    ('products', 'tenant_id, key, name, names, attributes'), ('variants', 'tenant_id, product_key, sku, options')
  loop
    -- Logical replication fires row triggers only, and its worker runs no query.
    execute format($sql$
      create trigger search_insert after insert on shelfgate.%1$s referencing new table as new_rows
        execute function shelfgate.index_%1$s();
      create trigger search_delete after delete on shelfgate.%1$s referencing old table as old_rows
        execute function shelfgate.index_%1$s();
      create trigger search_outdate after update of %2$s on shelfgate.%1$s for each row
        when ((%3$s) is distinct from (%4$s)) execute function shelfgate.index_%1$s();
      create trigger search_renew after update of %2$s on shelfgate.%1$s execute function shelfgate.index_%1$s();
      create trigger search_truncate after truncate on shelfgate.%1$s execute function shelfgate.index_%1$s();
      create trigger search_replica after insert or delete on shelfgate.%1$s for each row
        when (current_query() is null) execute function shelfgate.index_%1$s('renew');
      create trigger search_replica_update after update on shelfgate.%1$s for each row
        when (current_query() is null and (%3$s) is distinct from (%4$s)) execute function shelfgate.index_%1$s('renew');
      alter table shelfgate.%1$s enable always trigger search_insert, enable always trigger search_delete,
        enable always trigger search_outdate, enable always trigger search_renew, enable always trigger search_truncate,
        enable replica trigger search_replica, enable replica trigger search_replica_update$sql$,
      relation, columns, regexp_replace(columns, '\w+', 'old.\&', 'g'), regexp_replace(columns, '\w+', 'new.\&', 'g'));
  end loop;
end $$;
create trigger search_before_truncate before truncate on shelfgate.variants execute function shelfgate.index_variants();
alter table shelfgate.variants enable always trigger search_before_truncate;

-- A subscriber, or a database that is given a dump of data, derives its own documents. Those sent would collide.
create trigger derived_only before insert or update or delete on shelfgate.search_documents for each row
  when (pg_trigger_depth() = 0) execute function shelfgate.ignore_row();
alter table shelfgate.search_documents enable always trigger derived_only;
