# softnn train --config-dir examples/own_model model=centroids
name: centroids
_target_: centroids.Centroids
sharpness: 4.0
