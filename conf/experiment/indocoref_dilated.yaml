# @package _global_
# The dilated CNN on IndoCoref's gold mentions, without the fifth that the shipped id has never read. Then score that fifth:
# python -m coref_cnn.evaluate checkpoint=outputs/indocoref/model data=indocoref data.dev_fraction=0.2 split=dev
defaults:
  - override /data: indocoref
  - override /model: dilated

output_dir: outputs/indocoref
data:
  without: [  # by Wikipedia's page number
    1196085-, 147004-, 1584877-, 1603450-, 1866216-, 186898-, 2150326-, 228528-, 2381795-, 2400543-, 2478219-,
    2498142-, 2515734-, 2523453-, 2560111-, 2616571-, 2619869-, 271591-, 316212-, 35069-, 419530-, 42911-,
    551768-, 571972-, 604017-, 702322-, 705771-, 725057-, 725386-, 821426-, 894151-, 983006-,
  ]
