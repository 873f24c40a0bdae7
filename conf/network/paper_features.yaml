# The CNN paper's features, by their names in coref_cnn/features/.
features:
  mention: [is_pronoun, is_proper_name, is_first_person]  # then, with gold mentions, the annotated entity types
  pair: [is_exact_match, is_words_match, is_substring, is_abbreviation, is_next_after_comma, is_nearest_candidate,
         sentence_distance, word_distance, markable_distance]
