"""Runs under Warpsight, with any build of PyTorch. Each result is checked against the CPU's."""

import copy
import threading
import unittest

import torch
import torch.nn.functional as F
from torch import nn
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.testing import assert_close
from torch.utils.checkpoint import checkpoint


class Case(unittest.TestCase):
    def setUp(self):
        torch.manual_seed(0)

    def agree(self, function, *inputs, dtype=None, tolerance=1e-4):
        """Of the result and of each gradient. With a `dtype`, the GPU works in that and the CPU in single precision."""

        def evaluate(device, dtype):
            placed = copy.deepcopy(function).to(device) if isinstance(function, nn.Module) else function
            given = [each.to(device, dtype, copy=True).requires_grad_() for each in inputs]
            result = placed(*given)
            result = result[0] if isinstance(result, tuple) else result
            result.backward(torch.linspace(-1, 1, result.numel()).view(result.shape).to(result))
            given += placed.parameters() if isinstance(placed, nn.Module) else []
            return [each.cpu().float() for each in (result.detach(), *(each.grad for each in given))]

        assert_close(evaluate("cuda", dtype), evaluate("cpu", None), rtol=tolerance, atol=tolerance)


class Memory(Case):
    def test_views_and_in_place_forms_write_where_they_point(self):
        def edit(x):
            x[1:, ::2].mul_(3)
            x.t()[0] = 7
            torch.add(x[0], x[1], out=x[2])
            x[x > 20] = -1
            x.view(torch.int32)[0, 1:3].bitwise_and_(0)
            return x.remainder_(6.5)

        assert_close(edit(torch.arange(20.0).view(4, 5).cuda()).cpu(), edit(torch.arange(20.0).view(4, 5)))

    def test_an_out_argument_is_resized_and_returned(self):
        x, values = torch.tensor([[1.0, 5], [7, 2]]).cuda(), torch.empty(0).cuda()
        places = torch.empty(0, dtype=torch.long).cuda()
        self.assertIs(torch.max(x, 1, out=(values, places))[0], values)
        self.assertEqual((values.tolist(), places.tolist()), ([5, 7], [1, 0]))

    def test_mistakes_are_errors_as_on_a_card(self):
        x = torch.ones(4, 4).cuda()
        self.assertRaisesRegex(RuntimeError, "same device", lambda: x + torch.ones(4))
        self.assertRaisesRegex(RuntimeError, "same (d|scalar )type", lambda: x.half() @ x)
        self.assertRaisesRegex(RuntimeError, "single memory location", lambda: x[1:].add_(x[:-1]))

    def test_streams_and_threads_keep_their_order(self):
        source, side, found = torch.arange(4096.0).pin_memory(), torch.cuda.Stream(), []
        with torch.cuda.stream(side):
            doubled = source.to("cuda", non_blocking=True) * 2
        torch.cuda.current_stream().wait_stream(side)
        thread = threading.Thread(target=lambda: found.append((doubled + 1)[-1].item()))
        thread.start()
        thread.join()
        self.assertEqual(found, [8191])

    def test_a_graph_works_on_new_values_at_each_replay(self):
        x, total = torch.ones(8).cuda(), torch.zeros(()).cuda()
        with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
            total += (x * 2).sum()
            noise = torch.rand(8, device="cuda")
        self.assertEqual(total.item(), 0)
        graph.replay()
        first = noise.tolist()
        x.fill_(3)
        graph.replay()
        self.assertEqual(total.item(), 16 + 48)
        self.assertNotEqual(noise.tolist(), first)


class Numbers(Case):
    def test_random_numbers_follow_the_cuda_generator_alone(self):
        on_cpu, state = torch.get_rng_state(), torch.cuda.get_rng_state()
        first, second = (torch.randn(64, device="cuda").tolist() for _ in range(2))
        torch.cuda.set_rng_state(state)
        self.assertEqual(torch.randn(64, device="cuda").tolist(), first)
        self.assertNotEqual(first, second)
        self.assertTrue(torch.equal(torch.get_rng_state(), on_cpu))

    def test_a_checkpoint_drops_the_same_values_again(self):
        x = torch.ones(512).cuda().requires_grad_()
        result = checkpoint(F.dropout, x, use_reentrant=True)
        result.sum().backward()
        self.assertEqual(set(result.tolist()), {0, 2})
        self.assertEqual(x.grad.tolist(), result.tolist())

    def test_narrow_types(self):
        a, b = torch.randn(2, 16, 64)
        for dtype in (torch.float16, torch.bfloat16):
            self.agree(lambda a, b: (a * b + 1) @ b.t() / 8, a, b, dtype=dtype, tolerance=5e-2)
        for dtype in (torch.float8_e4m3fn, torch.float8_e5m2):
            assert_close(a.cuda().to(dtype).t().contiguous().float().cpu(), a.to(dtype).t().float())

    def test_a_layer_norm_sums_its_gradients_in_single_precision(self):
        # In half precision, a sum of ones stops at 2048.
        layer, x = nn.LayerNorm(8).half().cuda(), torch.randn(8192, 8).half().cuda()
        torch.set_num_threads(1)
        layer(x).backward(torch.ones_like(x))
        self.assertEqual(layer.bias.grad.tolist(), [8192] * 8)

    def test_transforms_and_solvers_work_between_kernels(self):
        self.agree(lambda x: torch.linalg.solve(x + 8 * torch.eye(4).to(x), torch.fft.fft(x).real), torch.randn(4, 4))

    def test_autocast_takes_a_softmax_of_halves_in_single_precision(self):
        def function(x):
            with torch.autocast("cuda"):
                result = x.log_softmax(-1)
            self.assertEqual(result.dtype, torch.float32)
            return result

        self.agree(function, torch.randn(4, 32), dtype=torch.float16, tolerance=1e-2)


class Layers(Case):
    def test_convolutions_need_no_flag(self):
        torch.backends.cudnn.enabled = torch.backends.cudnn.benchmark = True
        layers = nn.Conv2d(2, 4, 3), nn.BatchNorm2d(4), nn.Conv2d(4, 4, 3, groups=4), nn.ConvTranspose2d(4, 2, 2)
        with torch.backends.cudnn.flags(enabled=True):
            self.agree(nn.Sequential(*layers), torch.randn(2, 2, 8, 8))

    def test_recurrent_layers(self):
        for layer in (nn.LSTM(4, 8), nn.GRU(4, 8)):
            self.agree(layer, torch.randn(2, 3, 4))

    def test_fused_attention(self):
        inputs = torch.randn(3, 1, 2, 16, 32)
        for backend, dtype, tolerance in (
            (SDPBackend.FLASH_ATTENTION, torch.bfloat16, 5e-2),
            (SDPBackend.EFFICIENT_ATTENTION, torch.float32, 1e-4),
        ):

            def attend(*inputs, backend=backend):
                with sdpa_kernel(backend if inputs[0].is_cuda else SDPBackend.MATH):
                    return F.scaled_dot_product_attention(*inputs, is_causal=True)

            self.agree(attend, *inputs, dtype=dtype, tolerance=tolerance)
        self.agree(F.scaled_dot_product_attention, *inputs, torch.randn(16, 16))

    def test_attention_drops_the_same_weights_in_both_passes(self):
        # With these values, the result is the weights that were kept.
        query, values = torch.randn(1, 1, 32, 32).cuda(), torch.eye(32)[None, None].cuda().requires_grad_()
        weights = F.scaled_dot_product_attention(query / 4, query, values, dropout_p=0.5)
        weights.sum().backward()
        self.assertAlmostEqual((weights == 0).float().mean().item(), 0.5, delta=0.1)
        assert_close(values.grad[0, 0, :, 0].cpu(), weights[0, 0].sum(0).cpu())

    def test_optimizers(self):
        def train(model, device, **options):
            optimizer = torch.optim.AdamW(model.to(device).parameters(), 0.1, **options)
            for _ in range(2):
                model(torch.linspace(1, 2, 8, device=device)).square().sum().backward()
                nn.utils.clip_grad_norm_(model.parameters(), 1)
                optimizer.step()
            return model.weight.detach().cpu()

        model = nn.Linear(8, 4)
        for options in ({}, {"fused": True}):
            assert_close(train(copy.deepcopy(model), "cuda", **options), train(copy.deepcopy(model), "cpu"))


unittest.main()
