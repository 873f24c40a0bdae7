name: best_first
threshold: null   # a pair above this is a candidate; null chooses it on development data, with supp_entity's weights
weight: 0.5       # supp_bf: λ, the weight of the probability against the support
k: 0.5            # supp_bf_1: λ = k·P
conf_thresh: 0.8  # a link between two candidates gives support above this
members: 9        # supp_bf_2: classifiers, each trained on its own part of the data
tune: false       # also choose weight, k and conf_thresh on development data; supp_entity: fit its weights in any case
