"""Make small changes to a solution, one at a time, as a learner's slips would."""

import ast
from copy import copy

SWAPS = [
    {ast.Lt, ast.LtE, ast.Gt, ast.GtE, ast.Eq, ast.NotEq},
    {ast.In, ast.NotIn},
    {ast.Is, ast.IsNot},
    {ast.Add, ast.Sub, ast.Mult, ast.Div},
    {ast.BitAnd, ast.BitOr},
    {ast.And, ast.Or},
]
METHODS = [{"mean", "sum"}, {"any", "all"}, {"min", "max"}, {"isna", "notna"}, {"std", "var"}]
WORDS = [{"left", "right", "inner", "outer"}, {"first", "last"}, {"mean", "sum", "median"}]


def mutants(function, columns):
    """Yield (the changed line, the mutant's source). `columns` holds each table's column names."""
    original = ast.unparse(function).splitlines()
    seen = {tuple(original)}
    for variant in variants(function, [*WORDS, *columns]):
        lines = ast.unparse(variant).splitlines()
        if tuple(lines) not in seen:
            seen.add(tuple(lines))
            changed = next(new for new, old in zip(lines, original, strict=True) if new != old)
            yield changed.strip(), "\n".join(lines)


def variants(node, words):
    """Yield copies of a tree with one node replaced. Docstrings and signatures stay."""
    yield from replacements(node, words)
    for field, child in ast.iter_fields(node):
        if isinstance(node, ast.FunctionDef) and field != "body":
            continue
        if field == "ops" and is_about_a_word(node):
            continue
        for place, one in enumerate(child if isinstance(child, list) else [child]):
            is_docstring = isinstance(one, ast.Expr) and isinstance(one.value, ast.Constant)
            if not isinstance(one, ast.AST) or is_docstring:
                continue
            for variant in variants(one, words):
                if isinstance(child, list):
                    yield changed(node, **{field: [*child[:place], variant, *child[place + 1 :]]})
                else:
                    yield changed(node, **{field: variant})


def replacements(node, words):
    yield from (kind() for kind in others(type(node), SWAPS))
    match node:
        case ast.Pow():
            yield ast.Mult()
        case ast.Compare(ops=[operator]) if is_about_a_word(node):
            yield changed(node, ops=[ast.NotEq() if isinstance(operator, ast.Eq) else ast.Eq()])
        case ast.UnaryOp():
            yield node.operand
        case ast.BoolOp():
            yield from node.values
        case ast.BinOp(op=ast.BitAnd() | ast.BitOr()):
            yield from (node.left, node.right)
            yield changed(node, left=ast.UnaryOp(ast.Invert(), node.left))
            yield changed(node, right=ast.UnaryOp(ast.Invert(), node.right))
        case ast.If() | ast.IfExp():
            yield changed(node, test=ast.UnaryOp(ast.Not(), node.test))
        case ast.Attribute():
            yield from (changed(node, attr=name) for name in others(node.attr, METHODS))
        case ast.Constant(value=bool()):
            yield ast.Constant(not node.value)
        case ast.Constant(value=int() | float()):
            yield from (ast.Constant(node.value + step) for step in (1, -1))
        case ast.Constant(value=str()):
            yield from map(ast.Constant, others(node.value, words) or ["other"])


def is_about_a_word(node):
    """Nobody writes `status < "completed"`, so such a comparison is only negated."""
    match node:
        case ast.Compare(ops=[ast.Eq() | ast.NotEq()], comparators=[ast.Constant(value=str())]):
            return True
    return False


def others(one, families):
    found = {other for family in families if one in family for other in family}
    return sorted(found - {one}, key=str)


def changed(node, **fields):
    node = copy(node)
    vars(node).update(fields)
    return node
