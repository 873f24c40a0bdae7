import pytest
import torch
from helpers import DATA
from msgspec.structs import replace

import coref_cnn
from coref_cnn.architectures.dilated import Block
from coref_cnn.models.checkpoint import load_model, read_manifest
from coref_cnn.nn.int8 import has_int8
from coref_cnn.nn.kernels import Int8Convolution, PackedLinear, pack

needs_int8 = pytest.mark.skipif(not has_int8(), reason="the processor lacks the instructions")


@pytest.mark.skipif(torch.backends.quantized.engine != "x86", reason="torch was built without FBGEMM")
@pytest.mark.parametrize("bias", [False, True])
@pytest.mark.parametrize("shape", [(0,), (3,), (128,), (41, 10)])
def test_a_packed_layer_gives_the_plain_one_s_results_and_can_be_unpacked(shape, bias):
    torch.manual_seed(0)
    layer, inputs = torch.nn.Linear(259, 96, bias).half().float(), torch.randn(*shape, 300)[..., 41:]
    expected = layer(inputs)
    pack(layer, True)
    assert isinstance(layer, PackedLinear)
    with torch.inference_mode():
        torch.testing.assert_close(layer(inputs), expected)
        with torch.autocast("cpu", torch.bfloat16):
            torch.testing.assert_close(layer(inputs.bfloat16()).float(), expected, atol=0.03, rtol=0)
    pack(layer, False)
    assert layer(inputs).equal(expected) and layer(inputs).requires_grad


def test_weights_that_float16_would_change_are_not_packed():
    layer = torch.nn.Linear(256, 256)
    pack(layer, True)
    assert type(layer) is torch.nn.Linear


@needs_int8
@pytest.mark.parametrize(("slots", "dilation"), [(1, 1), (8, 8), (40, 1), (40, 4), (320, 2)])
@torch.no_grad()
def test_a_block_in_int8_is_near_the_block_and_blind_to_gaps(slots, dilation):
    torch.manual_seed(0)
    block, states, is_token = Block(48, dilation, 0).eval(), torch.randn(slots, 48) * 5, torch.ones(slots, 1)
    block.norm.weight.normal_()[0], is_token[3:6] = 0, 0
    block.norm.bias.normal_()[0] = 0
    expected, fast = block(states, is_token) - states, Int8Convolution(block.norm, block.convolution)
    found = fast(states, is_token)
    assert (found - expected).std() < 0.03 * expected.std()
    assert fast(states + (1 - is_token) * torch.randn(slots, 48), is_token).equal(found)


@needs_int8
def test_the_int8_setting_is_for_resolving_only_and_changes_links_little():
    folder, text = DATA / "format-1/dilated", "Sari menjual sepedanya. Ia butuh uang, kata Sari."
    resolver, probabilities = coref_cnn.load(folder, "cpu"), []
    for int8 in (False, True):
        architecture = replace(read_manifest(folder).blueprint.architecture, int8=int8)
        resolver.model = load_model(folder, linker=architecture).to(torch.device("cpu"))
        result = resolver.resolve(text, mentions=[(0, 4), (19, 22), (24, 26), (44, 48)], threshold=0)
        probabilities.append([link.probability for link in result.links])
    assert probabilities[0] != probabilities[1] == pytest.approx(probabilities[0], abs=0.01)
    network = resolver.model.linker.place(torch.device("cpu"), training=True)
    assert not any(block.in_int8 for block in network.encoder.blocks)
    assert not any(isinstance(module, PackedLinear) for module in network.modules())
