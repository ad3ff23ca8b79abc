name: mlflow
uri: outputs/mlflow  # a folder, or the address of a server or a database
experiment: softnn
