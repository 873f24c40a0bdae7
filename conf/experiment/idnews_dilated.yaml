# @package _global_
# The dilated CNN on gold mentions: -m experiment=idnews_dilated seed=1,2,3,4,5
defaults:
  - override /data: idnews
  - override /model: dilated
