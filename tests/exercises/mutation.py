"""Every small change to a function's syntax tree, one at a time."""

import ast
import copy
import inspect
import sys

OPERATORS = {
    ast.Add: [ast.Sub, ast.Mult],
    ast.Sub: [ast.Add],
    ast.Mult: [ast.Div, ast.Add],
    ast.Div: [ast.Mult, ast.FloorDiv],
    ast.MatMult: [ast.Mult],
    ast.And: [ast.Or],
    ast.Lt: [ast.LtE, ast.Gt],
    ast.LtE: [ast.Lt, ast.GtE],
    ast.GtE: [ast.Gt, ast.LtE],
    ast.Eq: [ast.NotEq, ast.LtE, ast.GtE],
    ast.In: [ast.NotIn],
    ast.NotIn: [ast.In],
}
NAMES = {"argmax": "argmin", "max": "min", "zeros": "ones", "sum": "mean", "log": "log2"}
NAMES |= {"outer": "dot", "reversed": "list", "append": "extend", "exp": "exp2", "inf": "e"}


def changed(node, **fields):
    node = copy.copy(node)
    vars(node).update(fields)
    return node


def variants(node, parameters):
    """What may stand in the node's place."""
    for other in OPERATORS.get(type(getattr(node, "op", None)), ()):
        yield changed(node, op=other())
    if isinstance(
        node, ast.Assign | ast.AugAssign | ast.AnnAssign | ast.Return | ast.If | ast.Expr
    ):
        yield ast.Pass()
    match node:
        case ast.BinOp(left, op, right):
            yield from (left, right)
            if isinstance(op, ast.Sub | ast.Div):
                yield changed(node, left=right, right=left)
        case ast.BoolOp(_, values):
            yield from values
        case ast.UnaryOp(_, operand):
            yield operand
        case ast.Compare(_, ops):
            for i, op in enumerate(ops):
                for other in OPERATORS[type(op)]:
                    yield changed(node, ops=[*ops[:i], other(), *ops[i + 1 :]])
        case ast.AugAssign(target, _, value):
            yield ast.Assign([target], value)
        case ast.Constant(int() | float() as value):
            yield from (ast.Constant(value + 1), ast.Constant(value - 1))
        case ast.If(test) | ast.IfExp(test) | ast.While(test):
            yield changed(node, test=ast.UnaryOp(ast.Not(), test))
        case ast.For(body=body):
            yield changed(node, body=[*body, ast.Break()])
        case ast.Call(_, [first, second, *rest]):
            yield changed(node, args=[second, first, *rest])
        case ast.Call(_, [only]):
            yield only
        case ast.Tuple([first, second, *rest]):
            yield changed(node, elts=[second, first, *rest])
        case ast.Attribute(attr=name) if name in NAMES:
            yield changed(node, attr=NAMES[name])
        case ast.Name(name) if name in NAMES:
            yield changed(node, id=NAMES[name])
        case ast.Name(name, ast.Load()) if name in parameters:
            yield changed(node, id=parameters[parameters.index(name) - 1])


def rewritten(node, parameters=()):
    """Each copy of the tree that has one node replaced."""
    if isinstance(node, ast.FunctionDef):
        parameters = [a.arg for a in node.args.args if a.arg != "self"]
    for field, value in ast.iter_fields(node):
        children = value if isinstance(value, list) else [value]
        for i, child in enumerate(children):
            if not isinstance(child, ast.AST) or field in ("annotation", "returns", "bases"):
                continue
            if isinstance(child, ast.Expr) and isinstance(child.value, ast.Constant):
                continue  # a docstring
            for new in [*variants(child, parameters), *rewritten(child, parameters)]:
                whole = [*children[:i], new, *children[i + 1 :]] if children is value else new
                yield changed(node, **{field: whole})


def mutants(solution):
    """A dict: the line that is new, or that is gone → the function or class."""
    tree = ast.parse(inspect.getsource(solution))
    original, found = ast.unparse(tree).splitlines(), {}
    for mutant in rewritten(tree):
        source = ast.unparse(ast.fix_missing_locations(mutant))
        text = source.splitlines()
        lines = enumerate(zip([*original, ""], text, strict=False))
        for number, (old, new) in [(n, pair) for n, pair in lines if pair[0] != pair[1]][:1]:
            namespace = vars(sys.modules[solution.__module__]) | {"__name__": "mutant"}
            exec(source, namespace)
            new = f"no {old.strip()}" if new.strip() == "pass" else new.strip()
            new = f"break, at column {text[number].index('b')}" if new == "break" else new
            found[f"{number}: {new}"] = namespace[solution.__name__]
    return found
