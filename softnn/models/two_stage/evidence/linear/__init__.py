"""Linear evidence for each sentence and class: an SVM and four kinds of naive Bayes."""
