"""Small wrong edits of a function's source, of the kinds that a learner makes."""

import ast
import copy

import numpy as np

OPERATORS = {
    ast.Add: [ast.Sub],
    ast.Sub: [ast.Add],
    ast.Mult: [ast.Div, ast.Add],
    ast.Div: [ast.Mult, ast.FloorDiv],
    ast.Pow: [ast.Mult],
    ast.MatMult: [ast.Mult],
    ast.BitAnd: [ast.BitOr],
    ast.BitOr: [ast.BitAnd],
}
COMPARISONS = {
    ast.Lt: [ast.Gt, ast.NotEq],
    ast.Gt: [ast.Lt, ast.NotEq],
    ast.LtE: [ast.Lt, ast.GtE],
    ast.GtE: [ast.Gt, ast.LtE],
    ast.Eq: [ast.NotEq],
}
LOOKALIKES = [("sum", "mean"), ("sum", "prod"), ("max", "min"), ("minimum", "maximum"), ("argmax", "argmin")]


def mutants(source, first_case):
    """Each mutant's source, keyed by "right → wrong". `first_case` gives values to hard-code."""
    tree, found = ast.parse(source), {}
    (function,) = tree.body
    del function.body[0]  # the docstring
    parameters = [argument.arg for argument in function.args.args]
    # Another array of the same length would do as well in len(x) or x.shape.
    measured = {id(part) for node in ast.walk(tree) if _is_a_size(node) for part in ast.walk(node)}
    for place, node in enumerate(ast.walk(tree)):
        for wrong in _edits(node, [] if id(node) in measured else parameters):
            mutant = copy.deepcopy(tree)
            target = list(ast.walk(mutant))[place]
            target.__class__, target.__dict__ = wrong.__class__, copy.deepcopy(wrong.__dict__)
            name = f"{ast.unparse(node)} → {ast.unparse(wrong)}"
            found[name + " (again)" * sum(key.startswith(name) for key in found)] = ast.unparse(mutant)
    head, body = ast.unparse(tree).split("\n", 1)
    for name, value in zip(parameters, first_case, strict=True):
        if isinstance(value, int | float | np.ndarray):
            fixed = f"np.full_like({name}, {np.ravel(value)[0].item()!r})" if np.ndim(value) else repr(value)
            found[f"{name} is fixed"] = f"{head}\n    {name} = {fixed}\n{body}"
        if np.ndim(value) == 1:
            first = f"np.full_like({name}, {name}[0])"
            found[f"{name} is its first entry"] = f"{head}\n    {name} = {first}\n{body}"
    return found


def _edits(node, parameters):
    text = ast.unparse(node) if isinstance(node, ast.expr) else ""
    match node:
        case ast.BinOp(left, op, right):
            yield from (left, right)
            yield from (ast.BinOp(left, other(), right) for other in OPERATORS.get(type(op), ()))
            if isinstance(op, ast.Sub | ast.Div):
                yield ast.BinOp(right, op, left)
        case ast.Compare(left, [op], right):
            yield from (ast.Compare(left, [other()], right) for other in COMPARISONS[type(op)])
        case ast.UnaryOp(operand=operand):
            yield operand
        case ast.AugAssign(target=target, value=value):
            yield ast.Assign([target], value, lineno=0)
        case ast.Constant(value) if type(value) is int:
            yield from (ast.Constant(value + 1), ast.Constant(value - 1))
        case ast.Name(name, ast.Load()) if name in parameters:
            yield from (ast.Name(other) for other in parameters if other != name)
        case ast.Attribute(value, "T"):
            yield value
        case ast.Attribute(value, name):
            for pair in LOOKALIKES:
                if name in pair:
                    yield ast.Attribute(value, pair[pair[0] == name])
            if text == "problem.box":
                yield from map(_parsed, ["(-1, 1)", "(problem.box[0][0], problem.box[1][0])"])
                yield from map(_parsed, ["(-problem.box[1], problem.box[1])"])
            if text == "problem.mdp.gamma":
                yield ast.Constant(0.9)
            if text == "problem.theta0":
                yield _parsed("np.zeros(problem.size)")
        case ast.Call(args=arguments, keywords=keywords):
            given = [ast.unparse(argument) for argument in (*arguments, *(each.value for each in keywords))]
            if text.startswith("np.clip("):
                forms = ["{0}", "np.maximum({0}, {1})", "np.minimum({0}, {2})", "np.clip({0}, -{2}, {2})"]
            elif text.startswith("rng.choice("):
                forms = ["np.argmax({1})", "rng.choice({0})", "0"]
            elif text.startswith(("np.minimum(", "min(")):
                forms = ["{0}", "{1}"]
            elif text.startswith(("np.sqrt(", "np.log(", "np.exp(", "np.cumsum(")):
                forms = ["{0}"]
            else:
                forms = []
            yield from (_parsed(form.format(*given)) for form in forms)


def _is_a_size(node):
    return getattr(node, "attr", "") == "shape" or (
        isinstance(node, ast.Call) and ast.unparse(node.func) == "len"
    )


def _parsed(text):
    return ast.parse(text, mode="eval").body
