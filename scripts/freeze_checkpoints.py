"""Write small checkpoints in the current format, with their answers, for the tests to keep open.

Run this once for each new format version. It never replaces a version that exists.
"""

import os
import tempfile
from pathlib import Path

import numpy as np
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer.modules import StaticEmbedding
from tokenizers import BertWordPieceTokenizer, Tokenizer

import softnn
from softnn.data.write import write_table
from softnn.pipeline.checkpoint import FORMAT_VERSION

folder = Path(__file__).resolve().parents[1] / "tests" / "checkpoints" / f"format_{FORMAT_VERSION}"
folder.mkdir(parents=True)
example = softnn.load_example()
example = example[example["label"].map({"billing", "delivery", "website"}.issuperset)]
train, new = example[:70], example["text"][70:100].tolist()
new += ["", "n/a", "zzqx", "Café's parcel: late, wet\nDr. Who paid £5. 配送", " ".join(new)]
models = {
    "cnn": softnn.SoftClassifier(model_options={"filters": 8}, embedding_options={"dimensions": 8}),
    "clusters": softnn.SoftClassifier("clusters", n_topics=3),
    "dictionaries": softnn.SoftClassifier("dictionaries", model_options={"words": 20}),
    "markemes": softnn.SoftClassifier("markemes", model_options={"min_frequency": 2}),
    "vectors": softnn.SoftClassifier(
        "linear", embedding_options={"method": "word2vec", "dimensions": 8}, precision=0.9
    ),
}
mixed = example[example["label"].str.len() > 1]
small = {"cnn": {"filters": 8}, "noisy_or": {"lsa_dimensions": 4}}
models |= {
    n: softnn.SoftClassifier(model_options={"trainer": small}, embedding_options={"dimensions": 8})
    for n in ("codes", "highlights")
}
pieces = BertWordPieceTokenizer()
pieces.train_from_iterator(train["text"], vocab_size=300, show_progress=False)
vectors = np.random.default_rng(0).standard_normal((pieces.get_vocab_size(), 8), np.float32)
os.chdir(tempfile.mkdtemp())  # the checkpoint records the encoder's path
static = StaticEmbedding(Tokenizer.from_str(pieces.to_str()), vectors)
SentenceTransformer(modules=[static]).save("static", create_model_card=False)
models["static"] = softnn.SoftClassifier(
    embedding="distilled",
    embedding_options={"name": "static", "dimensions": 8},
    model_options={"filters": 8, "trainer": {"encoder": {"width": 8}}},
)
labels = {"codes": mixed["label"], "highlights": train["highlights"]}
for name, model in models.items():
    texts = (mixed if name == "codes" else train)["text"]
    model.fit(texts, labels.get(name, train["label"]))
    model.fit_subtopics(train["text"], method="lda" if name == "markemes" else "clusters")
    model.save(folder / name / "model")
    write_table(
        model.annotate(new, subtopics=True).assign(text=new), folder / name / "answers.jsonl"
    )
