# The heads that any encoder of whole passages can have.
channels: 192             # of the encoder's states
mention_size: 192
pair_size: 96
max_width: 40             # tokens in a detected mention
keep: 16                  # candidates of each mention that reach the full pair scorer
dropout: 0.3
agreement: false          # learn which pronoun each mention takes, and score pairs by it; a warm start follows its source
features:                 # by their names in coref_cnn/features/
  detection: [width]
  mention: [is_pronoun, is_proper_name, is_first_person]  # then, with gold mentions, the annotated entity types
  span: [width, kind, opening_sentence]
  coarse: [match_at_distance]
  fine: [mention_distance, sentence_distance, word_distance, string_match, nesting, word_overlap, acronym, agreement,
         quotation]
