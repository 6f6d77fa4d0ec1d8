import numpy as np
import pytest

import ioukit
from tests.shapes import class_map

torch = pytest.importorskip("torch")
pytestmark = pytest.mark.peer
needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_gpu)])
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_logits_with_gradients(device, dtype):
    references = np.stack([class_map(np.random.default_rng(k), (12, 14)) for k in range(3)])
    logits = (
        torch.randn(3, 4, 12, 14, generator=torch.manual_seed(0)).to(device, dtype).requires_grad_()
    )
    scores = ioukit.SemanticAccumulator(class_axis=1)
    scores.update(
        reference=torch.from_numpy(references).to(device).long(),
        prediction=logits,
        ids=torch.arange(3),
    )
    best = logits.detach().float().cpu().numpy().argmax(1)
    found, expected = scores.compute(), ioukit.evaluate_semantic(list(references), list(best))
    assert found.summary.rows() == expected.summary.rows()
    assert found.cases.rows() == expected.cases.rows()
    assert found.settings == expected.settings | {"class_axis": 1}
    assert ioukit.dice(logits[0, 0] > 0, (logits[0, 0] > 0).to(dtype)) == 1


def test_nan_scores_are_refused():
    with pytest.raises(ioukit.InputError, match="NaN"):
        ioukit.evaluate_semantic(torch.zeros(4, 5), torch.full((3, 4, 5), torch.nan), class_axis=0)
