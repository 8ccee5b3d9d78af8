"""IBSI's matrices of grey level against a size: of runs, of zones, of a zone's depth, and of dependence."""

from collections.abc import Sequence

import numpy as np

from vst_annotator.case.connected import components
from vst_annotator.features.radiomics.histograms import Columns, tally
from vst_annotator.features.radiomics.stack import Matrices, Stack


def run_statistics(stack: Stack, merged: bool = True) -> Columns:
    """Of one matrix for all directions, or averaged over a matrix for each."""
    runs = [
        _long_runs(stack, offset, linked) for offset, linked in zip(stack.offsets, stack.links, strict=True)
    ]
    parts = [_run_matrices(stack, runs)] if merged else [_run_matrices(stack, [each]) for each in runs]
    return stack.averaged((matrices.numbers, _statistics(matrices)) for matrices in parts)


def _long_runs(stack: Stack, offset: int, linked: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The position of the first voxel, and the length, of each run of two or more."""
    positions = stack.inside.take(linked)
    # Cut into rows of one offset, the flat array has this direction's lines as its columns.
    rows, height = positions // offset, stack.flat.size // offset + 2
    along_lines = np.sort((positions - rows * offset) * height + rows)
    starts_run = np.ones(along_lines.size + 1, bool)
    starts_run[1:-1] = along_lines[1:] != along_lines[:-1] + 1
    (edges,) = starts_run.nonzero()
    firsts = along_lines[edges[:-1]]
    lines = firsts // height
    return (firsts - lines * height) * offset + lines, edges[1:] - edges[:-1] + 1


def _run_matrices(stack: Stack, runs: Sequence[tuple[np.ndarray, np.ndarray]]) -> Matrices:
    """Most runs have one voxel. They are not traced, but counted as the voxels that are left."""
    positions, lengths = np.concatenate(runs, axis=1)
    size = int(stack.level_counts.max()) + 1
    rows = stack.matrices_at(positions) * size + stack.flat.take(positions)
    voxels = np.bincount(stack.matrices * size + stack.levels)
    left = len(runs) * voxels - np.bincount(rows, lengths, voxels.size).astype(int)
    (single_rows,) = left.nonzero()
    width = lengths.max(initial=1) + 1
    cells, counts = tally(rows * width + lengths)
    cells, counts = np.append(cells, single_rows * width + 1), np.append(counts, left[single_rows])
    numbers, levels, lengths = np.unravel_index(cells, (stack.region_of_matrix.size, size, width))
    return Matrices(numbers, levels, lengths, counts)


def zone_statistics(stack: Stack, outlines: Sequence[np.ndarray]) -> tuple[Columns, Columns]:
    """Of the zones' sizes, and of their distances from the edge of the outlines."""
    zones, distances = _zones(stack), _distances(stack, outlines)
    np.minimum.at(distances, zones, distances.copy())
    voxel_counts = np.bincount(zones)
    (firsts,) = (voxel_counts > 0).nonzero()
    numbers, levels = stack.matrices[firsts], stack.levels[firsts]
    by_size = Matrices(numbers, levels, voxel_counts[firsts])
    sizes = _statistics(by_size)
    depths = _statistics(Matrices(numbers, levels, distances[firsts])) | {"percentage": sizes["percentage"]}
    return stack.averaged([(by_size.numbers, sizes)]), stack.averaged([(by_size.numbers, depths)])


def _zones(stack: Stack) -> np.ndarray:
    """For each voxel, the rank in `stack.inside` of the first voxel of its zone."""
    ranks = np.empty(stack.flat.size, np.int32)
    ranks[stack.inside] = np.arange(stack.inside.size)
    steps = zip(stack.offsets, stack.links, strict=True)
    nexts = [ranks[offset:].take(stack.inside.take(linked)) for offset, linked in steps]
    return components(stack.inside.size, np.concatenate(stack.links), np.concatenate(nexts, dtype=np.intp))


def _distances(stack: Stack, outlines: Sequence[np.ndarray]) -> np.ndarray:
    """For each voxel, the steps across faces that lead out of its outline."""
    strides = [stride for stride in stack.strides if stride in stack.offsets]
    distances = stack.laid_out(outlines).astype(np.uint16)
    (deeper,) = (distances > 0).nonzero()
    depth = 1
    while deeper.size:
        is_deeper = np.ones(deeper.size, bool)
        for stride in strides:
            is_deeper &= distances.take(deeper - stride) == depth
            is_deeper &= distances[stride:].take(deeper) == depth
        deeper, depth = deeper[is_deeper], depth + 1
        distances[deeper] = depth
    return distances.take(stack.inside)


def dependence_statistics(stack: Stack) -> Columns:
    """A voxel depends on itself, and on each neighbour of the same grey level."""
    dependence = (stack.neighbours == stack.levels).sum(axis=0, dtype=np.uint8) + 1
    matrices = Matrices(stack.matrices, stack.levels, dependence)
    # Every voxel has a neighbourhood, if only an incomplete one.
    columns = _statistics(matrices) | {"percentage": np.ones(matrices.numbers.size)}
    return stack.averaged([(matrices.numbers, columns)])


def _statistics(matrices: Matrices) -> Columns:
    cells = matrices.cells
    levels, sizes = cells.marginal(matrices.levels), cells.marginal(matrices.columns)
    high, large = np.square(matrices.levels, dtype=float), np.square(matrices.columns, dtype=float)
    return {
        "small_emphasis": cells.expect(1 / large),
        "large_emphasis": cells.expect(large),
        "low_level_emphasis": cells.expect(1 / high),
        "high_level_emphasis": cells.expect(high),
        "small_low_level_emphasis": cells.expect(1 / (large * high)),
        "small_high_level_emphasis": cells.expect(high / large),
        "large_low_level_emphasis": cells.expect(large / high),
        "large_high_level_emphasis": cells.expect(large * high),
        "level_non_uniformity": levels.uniformity * cells.total,
        "level_non_uniformity_normalised": levels.uniformity,
        "size_non_uniformity": sizes.uniformity * cells.total,
        "size_non_uniformity_normalised": sizes.uniformity,
        "percentage": 1 / sizes.mean,
        "level_variance": levels.variance,
        "size_variance": sizes.variance,
        "entropy": cells.entropy_bits,
        "energy": cells.uniformity,
    }
