"""Exact laws in plain Python, which share no code with raysim, and tests of fit to them."""

import itertools
import math
from collections import Counter

import networkx as nx
import numpy as np
from scipy import sparse, stats
from scipy.sparse.linalg import spsolve

FIT, MISFIT = 1e-4, 1e-9  # p-values: a right sampler stays above one, a wrong one falls below both

PAW = nx.Graph([(0, 1), (1, 2), (2, 0), (2, 3)])
KITE = nx.Graph([(0, 1), (1, 2), (2, 0), (2, 3), (3, 4), (3, 5), (1, 3), (5, 6)])
SQUARE_WITH_DIAGONAL = nx.Graph([(0, 1), (1, 2), (2, 3), (3, 0), (0, 2)])


def spin_moves(graph, state, mutation=None):
    """The law of the next state, whose bit i is the colour of the i-th node."""
    place = {node: k for k, node in enumerate(graph)}
    law = Counter()
    for node, k in place.items():
        ones = np.mean([state >> place[other] & 1 for other in graph[node]])
        to_one = 1 - ones if mutation is None else mutation[0] + (1 - sum(mutation)) * ones
        law[state | 1 << k] += to_one / len(graph)
        law[state & ~(1 << k)] += (1 - to_one) / len(graph)
    return law


def spin_matrix(graph, mutation=None):
    matrix = sparse.dok_array((2 ** len(graph),) * 2)
    for state in range(2 ** len(graph)):
        for following, chance in spin_moves(graph, state, mutation).items():
            matrix[state, following] = chance
    return matrix.tocsr()


def stationary(matrix):
    size = matrix.shape[0]
    equations = sparse.vstack([(matrix.T - sparse.eye_array(size))[:-1], np.ones((1, size))])
    law = spsolve(equations.tocsc(), np.eye(size, 1, 1 - size))
    return np.where(law > 1e-14, law, 0)


def spin_law(graph, mutation=None):
    return stationary(spin_matrix(graph, mutation))


def law_of_w(graph, mutation=None):
    law = spin_law(graph, mutation)
    return np.bincount([state.bit_count() for state in range(len(law))], law)


def twin_classes(graph):
    """Groups of nodes that have the same neighbours, apart from each other."""
    groups = []
    for node in graph:
        for group in groups:
            if all(set(graph[node]) - {x} == set(graph[x]) - {node} for x in group[:2]):
                group.append(node)
                break
        else:
            groups.append([node])
    return groups


def law_of_w_by_twins(graph, mutation=None):
    """The numbers of ones among twins are a Markov chain, which is small on stars and barbells."""
    groups = twin_classes(graph)
    sizes = np.array([len(group) for group in groups])
    is_joined = np.array([[graph.has_edge(x[0], y[-1]) for y in groups] for x in groups])
    ones = np.indices(sizes + 1).reshape(len(groups), -1)
    states, matrix = np.arange(ones.shape[1]), 0
    for k, group in enumerate(groups):
        stride = math.prod(sizes[k + 1 :] + 1)
        for own, holders in (0, sizes[k] - ones[k]), (1, ones[k]):
            seen = (is_joined[k] @ ones - own * is_joined[k, k]) / graph.degree[group[0]]
            to_one = 1 - seen if mutation is None else mutation[0] + (1 - sum(mutation)) * seen
            chance = holders / len(graph) * (1 - to_one if own else to_one)
            at = states[holders > 0]
            moves = chance[at], (at, at + stride * (1 - 2 * own))
            matrix = matrix + sparse.csr_array(moves, shape=(len(states),) * 2)
    return np.bincount(ones.sum(0), stationary(matrix + sparse.diags_array(1 - matrix.sum(1))))


def theorem_5_3(n):
    weights = [w and math.comb(n, w) * math.comb(n - 2, w - 1) for w in range(n + 1)]
    return np.array([weight / math.comb(2 * n - 2, n - 1) for weight in weights])


def tree_law(graph, weight=None):
    """By frozenset of edges, each a sorted pair of positions."""
    graph = nx.convert_node_labels_to_integers(graph)
    weights = {
        frozenset(tuple(sorted(edge)) for edge in edges): math.prod(
            graph.edges[edge].get(weight, 1) for edge in edges
        )
        for edges in itertools.combinations(graph.edges, len(graph) - 1)
        if nx.is_forest(nx.Graph(edges))
    }
    return {tree: value / sum(weights.values()) for tree, value in weights.items()}


def edge_set(parents):
    return frozenset((min(v, p), max(v, p)) for v, p in enumerate(parents) if p >= 0)


def proper_colourings(graph, colors):
    graph = nx.convert_node_labels_to_integers(graph)
    everything = itertools.product(range(colors), repeat=len(graph))
    return [x for x in everything if all(x[u] != x[v] for u, v in graph.edges)]


def glauber_moves(graph, colors, x):
    law = Counter()
    for node, colour in itertools.product(range(len(x)), range(colors)):
        is_free = all(x[other] != colour for other in graph[node])
        law[(*x[:node], colour, *x[node + 1 :]) if is_free else x] += 1
    return {state: ways / (len(x) * colors) for state, ways in law.items()}


def after_steps(moves, start, steps):
    law = {start: 1.0}
    for _ in range(steps):
        following = Counter()
        for state, mass in law.items():
            for other, chance in moves(state).items():
                following[other] += mass * chance
        law = following
    return law


def mean_absorption_times(moves, start, is_done):
    """By state, for all the unfinished states that `start` can reach."""
    states, place, entries = [start], {start: 0}, []
    for state in states:
        for other, chance in moves(state).items():
            if chance and not is_done(other):
                if other not in place:
                    place[other] = len(states)
                    states.append(other)
                entries.append((place[state], place[other], chance))
    rows, columns, chances = zip(*entries, strict=True)
    staying = sparse.csc_array((chances, (rows, columns)), shape=(len(states),) * 2)
    times = spsolve((sparse.eye_array(len(states)) - staying).tocsc(), np.ones(len(states)))
    return dict(zip(states, times, strict=True))


def p_value(counts, law):
    """Chi-square, with the outcomes expected under 10 times pooled; 0 if an impossible one came."""
    law = law if isinstance(law, dict) else dict(enumerate(law))
    counts = counts if isinstance(counts, dict) else Counter(counts)
    if any(not law.get(outcome) for outcome in counts):
        return 0.0
    expected = np.array(list(law.values()), float) * sum(counts.values())
    seen = np.array([counts.get(outcome, 0) for outcome in law])
    rare = expected < 10
    if expected[rare].sum() > 0:
        expected, seen = (np.r_[x[~rare], x[rare].sum()] for x in (expected, seen))
    else:
        expected, seen = expected[~rare], seen[~rare]
    return stats.chi2.sf(((seen - expected) ** 2 / expected).sum(), len(seen) - 1)


def state_numbers(ds):
    return (ds.state.values @ 2 ** np.arange(ds.sizes["node"])).tolist()


def row_counts(array):
    return Counter(map(tuple, np.asarray(array).tolist()))


def errors_from(values, truth):
    """How many standard errors the mean of independent values lies from the truth."""
    values = np.asarray(values, float)
    return abs(values.mean() - truth) / (values.std(ddof=1) / math.sqrt(len(values)))
