import functools
import gc
import importlib
import os
import shlex

import numpy as np
import pytest

import softnn

# Idle threads of one test process would spin on the core that the other needs. These reach the
# processes that pytest-xdist starts.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
gc.set_threshold(100_000, 20, 100)  # as the commands do: the libraries hold millions of objects


@pytest.fixture(scope="session", autouse=True)
def _private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SOFTNN_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.delenv("SOFTNN_DATA", raising=False)
        yield


@pytest.fixture(scope="session")
def example():
    return softnn.load_example()[["text", "label"]]


@pytest.fixture(scope="session")
def single(example):
    """The example's comments that have one label."""
    rows = example[example["label"].str.len() == 1]
    return rows.assign(label=rows["label"].str[0]).reset_index(drop=True)


@pytest.fixture(scope="session")
def train(single):
    return single[:380]


@pytest.fixture(scope="session")
def held_out(single):
    return single[380:].reset_index(drop=True)


@pytest.fixture(scope="session")
def cnn(train):
    return softnn.SoftClassifier().fit(train["text"], train["label"])


@pytest.fixture(scope="session")
def linear(train):
    return softnn.SoftClassifier("linear").fit(train["text"], train["label"])


@pytest.fixture(scope="session")
def clusters(train):
    return softnn.SoftClassifier("clusters", n_topics=6).fit(train["text"])


@pytest.fixture(scope="session")
def dictionaries(train):
    return softnn.SoftClassifier("dictionaries").fit(train["text"], train["label"])


@pytest.fixture(scope="session")
def markemes(train):
    options = {"min_frequency": 2, "min_skewness": 1.5}
    return softnn.SoftClassifier("markemes", model_options=options).fit(
        train["text"], train["label"]
    )


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory, example):
    """The folder of a real, tiny transformer. Its word vectors come from LSA of the example."""
    transformers = pytest.importorskip("transformers")
    import torch
    from sklearn.decomposition import TruncatedSVD
    from sklearn.feature_extraction.text import TfidfVectorizer

    tfidf = TfidfVectorizer(stop_words="english", min_df=2)
    vectors = (
        TruncatedSVD(16, random_state=0).fit(tfidf.fit_transform(example["text"])).components_.T
    )
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *tfidf.get_feature_names_out()]
    sizes = {"hidden_size": 16, "intermediate_size": 8, "num_attention_heads": 2}
    torch.manual_seed(0)
    model = transformers.BertModel(
        transformers.BertConfig(vocab_size=len(words), num_hidden_layers=1, **sizes)
    )
    for table in (model.embeddings.position_embeddings, model.embeddings.token_type_embeddings):
        table.weight.data.zero_()
    model.embeddings.word_embeddings.weight.data = torch.tensor(
        np.pad(vectors, ((5, 0), (0, 0)))
    ).float()
    folder = tmp_path_factory.mktemp("encoder")
    model.save_pretrained(folder)
    transformers.BertTokenizer({word: n for n, word in enumerate(words)}).save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="session")
def hub():
    """`hub(name)` skips the test where that encoder can be neither found nor downloaded."""

    @functools.cache
    def failure(name):
        import torch

        from softnn.embeddings.pretrained import named_encoder

        try:
            named_encoder(name, torch.device("cpu"))
        except softnn.InputError as error:
            return str(error)

    def require(name):
        if failure(name):
            pytest.skip(failure(name))

    return require


@pytest.fixture(params=["cnn", "linear", "clusters", "dictionaries", "markemes"])
def any_model(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def short_training(monkeypatch):
    """Every network is still trained, but for a few steps, where a test is not about how well."""
    from softnn.models.two_stage.settings import CnnSettings, ContextSettings

    schedule = CnnSettings.schedule
    monkeypatch.setattr(CnnSettings, "schedule", lambda *given: (2, 2, schedule(*given)[2]))
    monkeypatch.setattr(ContextSettings, "n_steps", lambda *_: 3)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(scope="session")
def planted():
    """Make texts whose topics are known: topic `t` uses only the words `vocabulary(t)`."""

    class Planted:
        @staticmethod
        def vocabulary(topic, size=12):
            def spell(number):
                return "".join(
                    "bdfgkmnprt"[int(digit)] + "ao"[at % 2]
                    for at, digit in enumerate(f"{number:03}")
                )

            return [f"{spell(topic)}{spell(word)}k" for word in range(size)]

        @classmethod
        def text(cls, topic, rng, sentences=3):
            words = cls.vocabulary(topic)
            return " ".join(
                f"{' '.join(rng.choice(words, 6)).capitalize()}." for _ in range(sentences)
            )

    return Planted


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Run a command line in an empty folder. Returns its output, or its one error."""
    monkeypatch.chdir(tmp_path)

    def run(line, fails=False):
        name, *arguments = shlex.split(line)
        code = importlib.import_module(f"softnn.{name}").main(arguments)
        out, err = capsys.readouterr()
        assert code == (2 if fails else 0), err
        if fails:
            assert out == ""
            assert err.count("softnn: ") == 1
        return err if fails else out

    return run
