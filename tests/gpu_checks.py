"""Run by test_gpu.py in processes of their own, as Triton picks its interpreter at import."""

import sys
import tempfile

import numpy as np
import torch

CPU = torch.device("cpu")


def kernels_agree():
    from benchmarks import gpu

    assert gpu.check_kernels(CPU, [(2, 200, 3, 3), (1, 2300, 20, 17)]) < 1e-4


def runs_stop_as_on_the_cpu():
    from benchmarks import gpu

    from softnn.clustering.driver import solve
    from softnn.clustering.problems import Problems

    for n in (150, 2200):  # inside one program, and across several
        problems, starts = gpu.blobs(2, n, 1, 3)
        weights = np.random.default_rng(0).integers(3, size=(2, n)).astype(float)
        problems = Problems(problems.points, weights, problems.origins, problems.radii)
        starts = np.concatenate([starts, starts[:, :, ::-1] / 2], axis=1)
        arguments = np.arange(2), starts, np.array([2.0, 1.5]), 40, 3e-3
        found = solve(gpu.TritonStep(problems, CPU), *arguments)
        expected = solve(gpu.FusedStep(problems), *arguments)
        assert found.n_iter.max() < 40
        np.testing.assert_allclose(
            np.sort(found.centres, 1), np.sort(expected.centres, 1), atol=1e-4
        )
        np.testing.assert_allclose(found.objective, expected.objective, rtol=1e-4)


def the_benchmark_needs_few_libraries():
    absent = "chardet gensim hydra jinja2 platformdirs py3langid pyarrow regex rich safetensors"

    class Without:
        @staticmethod
        def find_spec(name, *_):
            if name in [*absent.split(), "sentencex", "Stemmer", "wordfreq", "yaml"]:
                raise ModuleNotFoundError(name)

    sys.meta_path.insert(0, Without)
    from benchmarks import gpu

    gpu.time_kernels(CPU, [(2, 100, 3, 3, 2.0, 2)], gpu.card_limit(CPU, 64))
    assert gpu.check_classifier(CPU, 100) < 1e-6


def kernels_compile_for_a_card():
    import triton
    from triton.backends.compiler import GPUTarget

    from softnn.clustering import triton_kernel
    from softnn.clustering.triton_step import tile_shape

    for kernel, k, d in ((triton_kernel.converge, 3, 3), (triton_kernel.partial_sums, 256, 128)):
        shape = tile_shape(k, d)
        options = {name: shape.pop(name) for name in ("num_warps", "num_stages")}
        types = dict.fromkeys(("owners", "active", "n_iter"), "*i64") | {"tol": "fp32"}
        types |= dict.fromkeys(("n", "k", "d", "span", "max_iter"), "i32")
        types |= dict.fromkeys(shape, "constexpr")
        signature = {name: types.get(name, "*fp32") for name in kernel.arg_names}
        source = triton.compiler.ASTSource(kernel, signature, shape)
        compiled = triton.compile(source, GPUTarget("cuda", 90, 32), options)
        assert compiled.metadata.shared < 200_000


def _on_the_card(**options):
    import softnn

    rows = softnn.load_example()
    model = softnn.SoftClassifier(device="cuda", **options).fit(rows["text"], rows["label"])
    return model, rows["text"]


def a_seed_gives_one_result_on_a_card():
    first, second = (
        model.predict_proba(texts) for model, texts in (_on_the_card(), _on_the_card())
    )
    assert (first == second).all()
    assert torch.get_deterministic_debug_mode() == 0
    assert torch.backends.cudnn.allow_tf32


def a_checkpoint_from_a_card_agrees_with_the_cpu():
    import softnn

    torch.set_float32_matmul_precision("high")  # the caller's own choice of TF32
    model, texts = _on_the_card()
    with tempfile.TemporaryDirectory() as folder:
        model.save(f"{folder}/model")
        expected = softnn.load(f"{folder}/model", device="cpu").predict_proba(texts)
    np.testing.assert_allclose(model.predict_proba(texts), expected, atol=1e-4)
    assert torch.get_float32_matmul_precision() == "high"


def a_full_card_gives_one_error():
    import pytest

    from softnn.core.errors import SoftnnError

    torch.cuda.set_per_process_memory_fraction(4e6 / torch.cuda.mem_get_info()[1])
    with pytest.raises(SoftnnError, match="device=cpu"):
        _on_the_card()


if __name__ == "__main__":
    globals()[sys.argv[1]]()
