# Lexico-syntactic patterns for English. Copy this file, and name the copy in embedding.patterns.
#
# {general} and {specific} are noun phrases; {word} and {same} are synonyms. A slot that ends in
# "s" is a list: "a, b and c". The text between the two slots is a regular expression.
taxonomy:
  - "{general},? such as {specifics}"
  - "{general},? including {specifics}"
  - "{general}, (?:especially|particularly|notably|for example,?|e\\.g\\.,?) {specifics}"
  - "{general} \\((?:such as|e\\.g\\.,?|for example,?) {specifics}"
  - "{specifics},? (?:and|or) (?:any |many |some )?other {general}"
  - "{specific} (?:is|are|was) an? (?:type|kind|form|sort|species|variety|class|genus) of {general}"
  - "{specific} is an? {general}"
synonyms:
  - "{word},? (?:also|sometimes|often|commonly|otherwise|better) (?:known as|called|termed) {sames}"
  - "{word} \\((?:also|sometimes|often|commonly) (?:known as|called|termed|spelled) {sames}"
  - "{word},? (?:also|sometimes|often|commonly) referred to as {sames}"
  - "{word} \\(or {same}"
  - "{word} is (?:a synonym (?:for|of)|another (?:name|word|term) for|synonymous with) {same}"
articles: [a, an, the, its, their, his, her, some, many, several, other]
vague: [type, kind, form, sort, variety, class, part, member, number, group, example, term, way]
conjunctions: [and, or]
language: en  # picks the stop words, which end a noun phrase, and the stemmer
