"""Faults to plant in the kernel: for each file, and for each test that must notice, the changes to the text.

A change is `(old, new)`, and `old` must occur once. `test[case]` names one case of a parametrised test.
"""

from typing import NamedTuple


class Fault(NamedTuple):
    file: str
    test: str
    old: str
    new: str


def off(condition):
    """A guard that never fires."""
    return condition, "False"


def on(condition):
    return condition, "True"


def without(text):
    return text, ""


def twin(name):
    return f"test_a_broken_step_is_refused[{name}]"


def fact(name):
    return f"test_each_fact_holds_on_a_grid[{name}]"


def atom(name):
    return f"test_z3_gives_each_atom_its_value[{name}]"


def edge(name):
    return f"test_each_condition_is_sharp[{name}]"


def detour(name):
    return f"test_a_wrong_path_refutes_nothing[{name}]"


NEVER = 'raise TypeError("only the kernel\'s rules make proofs")'
RULES = {
    "test_proofs_come_only_from_rules": [
        (f"-> Proof:\n        {NEVER}", "-> Proof:\n        return object.__new__(cls)"),
        (f"-> NoReturn:\n        {NEVER}", "-> NoReturn:\n        pass"),
        ('raise AttributeError("a proof cannot be changed")', "object.__setattr__(self, name, value)"),
    ],
    "test_assume_and_admit": [
        ("hypotheses=[formula]", "hypotheses=[]"),
        ('_conclude("admit", premise.statement', '_conclude("admit", ~premise.statement'),
        ('arguments if rule == "admit" else ()', "()"),
    ],
    "test_premises_pass_through_every_rule": [("parent.premises for parent in parents", "() for parent in parents")],
    "test_discharge": [
        ("proof.hypotheses - {condition}", "()"),
        ('make("implies", condition, proof.statement)', "proof.statement"),
        ('make("implies", condition, proof.statement)', 'make("implies", ~condition, proof.statement)'),
        ("[proof], proof.hypotheses - {condition}", "[], proof.hypotheses - {condition}"),
    ],
    "test_detach": [
        ("for parent in parents for hypothesis in", "for parent in parents[:1] for hypothesis in"),
        ("[implication, condition]", "[implication]"),
        ("[implication, condition]", "[condition]"),
        off('statement.op != "implies"'),
        off("not same(statement.args[0], condition.statement)"),
    ],
    "test_arithmetic_by_normal_forms": [
        off("not _follows_at_once(goal, [fact.statement for fact in facts])"),
        ('"identity", goal, facts', '"identity", goal'),
        ('fact.op == "and"', 'fact.op in ("and", "or")'),
        ("all(_follows_at_once(part", "any(_follows_at_once(part"),
        ('goal.op == "eq" and (goal.args[0] is', 'goal.op in ("eq", "lt") and (goal.args[0] is'),
        ('make("eq", *reversed(goal.args))', 'make("eq" if goal.args[0].shape else "le", *reversed(goal.args))'),
        on("same(*goal.args)"),
        ("canonical(goal) is TRUE", "canonical(goal).args == ()"),
        ("same(goal, fact)", "goal.op == fact.op"),
    ],
    "test_facts_from_an_iterator_keep_their_hypotheses": [without("facts = tuple(facts)")],
    "test_arithmetic_by_z3": [
        ('answer.status != "unsat"', 'answer.status == "unknown"'),
        ('"arithmetic", goal, facts', '"arithmetic", goal, ()'),
    ],
    "test_only_unsat_is_a_proof": [('answer.status != "unsat"', 'answer.status == "sat"')],
    "test_specialise": [
        ("implies(guard, open_binder(statement, value))", "open_binder(statement, value)"),
        ("open_binder(statement, value)), [proof]", "open_binder(statement, value)), []"),
        ("value.sign >= symbol.domain.sign", "value.sign or not symbol.domain.sign"),
        ("return value > 0 if", "return value >= 0 if"),
        ("else value >= 0", "else TRUE"),
        off("symbol.domain.integer and not value.integer"),
    ],
    "test_specialise_an_equation_between_vectors": [
        (
            "statement = coordinatewise(statement)",
            "each = coordinatewise(statement); statement = universal(each.bound[0], each.args[0].args[1])",
        )
    ],
    "test_generalise": [
        off("any(bound.data in hypothesis.free for hypothesis in proof.hypotheses)"),
        ("any(bound.data in hypothesis.free", "all(bound.data in hypothesis.free"),
        ("universal(bound, proof.statement), [proof]", "universal(bound, proof.statement), []"),
    ],
    "test_instantiate": [
        without("guards | "),
        ("substitute(hypothesis, bindings) for", "hypothesis for"),
        ("substitute(proof.statement, bindings)", "proof.statement"),
        ("[proof], hypotheses,", "[proof], guards,"),
    ],
    "test_rewrite": [
        ("statement, [equation]", "statement, []"),
        ('make("implies", after, before)', "before"),
        ("else equal(before, after)", "else equal(before, context)"),
        off("hole.shape and not reads_within_range(context, [hole.data])"),
    ],
    "test_induct": [
        ('make("and", first, step)', "step"),
        ('make("and", first, step)', "first"),
        ("1 if n.sign == Sign.POSITIVE else 0", "1"),
        ("1 if n.sign == Sign.POSITIVE else 0", "2 if n.sign == Sign.POSITIVE else 0"),
        ("{n.data: n + 1}", "{n.data: n + 2}"),
        ('step = universal(n, make("implies"', 'step = (lambda n, body: body)(n, make("implies"'),
    ],
    fact("exp_tangent"): [("FACTS[name](*terms)", "~FACTS[name](*terms)")],
    "test_mean_value": [
        (
            "mean_value_statement(function, x, start, end),",
            "make('implies', TRUE, mean_value_statement(function, x, start, end).args[1]),",
        )
    ],
    "test_enclose": [
        ("ball(low).union(ball(high))", "low"),
        ("((low, (low + high) / 2), ((low + high) / 2, high))", "((low, (low + high) / 2),)"),
        ("((low, (low + high) / 2), ((low + high) / 2, high))", "(((low + high) / 2, high),)"),
        off("not truth"),
        ("if not cells:", "if truth:"),
        ("(x >= low, x <= high)", "(x >= low,)"),
        ("(x >= low, x <= high)", "(x <= high,)"),
    ],
    twin("a bound on an unknown"): [("elif not truth", "elif truth is False")],
    twin("a bound that fails at the edge"): [
        (
            "arguments=arguments)\n    raise NotShown",
            'arguments=arguments)\n    return _conclude("enclose", formula)',
        )
    ],
    twin("a term as a statement"): [off("not statement.is_formula")],
    twin("a lookalike of a proof"): [off("any(type(parent) is not Proof for parent in parents)")],
    twin("a script as a method"): [off("method not in METHODS")],
    twin("another law"): [off('symbol.role == "chance"')],
    twin("a function that reads past the end"): [off("arrays and not reads_within_range(value.body, arrays)")],
    twin("a constant function for an integer"): [("if value.parameters:", "if True:")],
    twin("no quantifier"): [off('statement.op != "forall"')],
    twin("a vector for a scalar"): [off("statement.bound[0].shape != value.shape")],
    twin("all values of a fixed constant"): [
        ("_require_free(proof, [bound.data])", "pass"),
        ("premise.fixed.intersection(symbols)", "()"),
    ],
    twin("another value of a fixed constant"): [("_require_free(proof, bindings)", "pass")],
    twin("an inequality to rewrite by"): [off('equation.statement.op != "eq"')],
    twin("a call as a hole"): [off("not hole.is_variable")],
    twin("a positive hole"): [off("hole.data.domain != Domain.REAL")],
    twin("induction over a term"): [off("not n.is_variable")],
    twin("induction over the reals"): [off("not n.integer")],
    twin("induction over the integers"): [off("not n.sign")],
    twin("a scalar fact of vectors"): [off("name not in ARRAY_FACTS")],
    twin("a box for a call"): [without("x.is_variable and ")],
    twin("a box for a vector"): [without("not x.shape and ")],
    twin("an empty box"): [without(" and low <= high")],
}

SUBSTITUTION = {
    "test_specialise": [off("new.data in incoming")],
    "test_instantiate": [off('node.op == "named" and not node.data.free.isdisjoint(replaced)')],
    twin("a sum past the end"): [("counts.get(index.data) is size", "index.data in counts")],
    twin("a number past the end"): [without(" and index.data <= size.data")],
    twin("a state read past the end"): [("if state.shape)", "if False)")],
    twin("an index bound anew"): [("index not in rebound and ", "")],
}

CALCULUS = {
    "test_derivatives_match_difference_quotients": [
        ("if f is x:\n        return ONE", "if f is x:\n        return -ONE"),
        ("in inner if each is not ZERO", "in inner if not place"),
        ("else outer * inner", "else outer"),
        ("inner / outer.args[1]", "inner * outer.args[1]"),
    ],
    "test_mean_value[pole]": [("conjunction(continuous)", "conjunction(())"), ("(start <= x)", "(start < x)")],
    "test_mean_value[pole at the end]": [("(start <= x) & (x <= end)", "(start <= x) & (x < end)")],
    "test_mean_value[pole of a positive]": [("[start > 0]", "[]")],
    "test_mean_value[parabola of a nonnegative]": [("[start >= 0]", "[]")],
    "test_mean_value[line]": [("(*smooth, slope >= 0)", "smooth"), ("slope >= 0", "slope <= 0")],
    "test_mean_value[cubic]": [without("start <= end,"), ("(start < x) & (x < end)", "(start + 1 < x) & (x < end)")],
    "test_mean_value_asks_for_a_slope_inside_and_for_continuity_at_the_ends": [
        ("(*smooth, slope >= 0)", "(slope >= 0,)"),
        off('node.op == "sqrt"'),
        ('(node.op == "pow" and not', "(False and not"),
        ("(node.args[0] > 0) | (node.args[1] > 0)", "ZERO <= ZERO"),
        ("f = expand(function)", "f = function"),
    ],
    twin("the slope of a vector"): [without(" or f.shape")],
    twin("a slope in a call"): [off("not x.is_variable")],
    twin("a slope in a vector"): [without(" or x.shape")],
    twin("a slope in an integer"): [off("x.data.domain.integer")],
    twin("a start that moves"): [("start.free | end.free", "end.free")],
    twin("an end that moves"): [("start.free | end.free", "start.free")],
}

TABLE = {
    fact("exp_of_sum"): [("_exp(x) * _exp(y))", "_exp(x) + _exp(y))")],
    fact("exp_monotone"): [
        ("implies(x < y, fx < fy)", "implies(x <= y, fx < fy)"),
        ("implies(x > y, fx > fy)", "implies(x >= y, fx > fy)"),
        ("implies(equal(x, y), equal(fx, fy))", "implies(x <= y, equal(fx, fy))"),
    ],
    fact("exp_tangent"): [without(" | (equal(x, y) & equal(_exp(x), _exp(y)))"), ("(1 + x - y)", "(1 - x + y)")],
    # The last coefficient is off by a part in a hundred.
    **{
        fact(f"exp_taylor_{degree}"): [("/ factorial(k)", f"* (100 + (k == degree == {degree})) / 100 / factorial(k)")]
        for degree in range(2, 8)
    },
    fact("exp_pade_1"): [
        ("(2 - x) * _exp(x), 2 + x", "2 + x, (2 - x) * _exp(x)"),
        ("implies(x >= at, below <= above)", "(below <= above)"),
        ("implies(x <= at, below >= above)", "(below >= above)"),
    ],
    fact("exp_pade_2"): [("12 + 6 * x + x**2", "12 + 6 * x + 1.01 * x**2")],
    fact("log_pade_2"): [("(_exp(x) + 5)", "(_exp(x) + 4.99)")],
    fact("log_pade_3"): [("4 * _exp(x) + 1) * x", "3.99 * _exp(x) + 1) * x")],
    fact("exp_of_log"): [("x > 0, equal(_exp(_log", "x >= 0, equal(_exp(_log")],
    fact("power"): [("x > 0, equal(x**y", "x >= 0, equal(x**y")],
    fact("power_of_zero"): [("(y > 0)", "(y >= 0)"), ("equal(x**y, ONE)", "equal(x**y, x)")],
    fact("circle"): [("** 2 + _cos(x) ** 2", "** 2 - _cos(x) ** 2")],
    fact("sin_of_sum"): [("+ _cos(x) * _sin(y)", "- _cos(x) * _sin(y)")],
    fact("cos_of_sum"): [("- _sin(x) * _sin(y)", "+ _sin(x) * _sin(y)")],
    fact("sin_taylor"): [("x**3 / 6", "x**3 / 6.01"), ("_sin(x), x)", "_sin(x), 0.99 * x)")],
    fact("cos_taylor"): [("x**2 / 2 <=", "x**2 / 2.01 <="), ("x**4 / 24", "x**4 / 24.1")],
    "test_each_fact_holds_of_any_terms[whole_number]": [("(n >= 1)", "(n > 1)"), ("(n <= 0)", "(n < 0)")],
    "test_each_fact_holds_of_any_terms[maximum]": [
        ("count >= 1", "count >= 0"),
        ("best <= count", "best < count"),
        ("open_binder(whole, best)", "open_binder(whole, ONE)"),
        ("count <= 0", "count <= 1"),
        ("<= whole, count)", "<= whole, count + 1)"),
    ],
    "test_each_fact_holds_of_any_terms[norm_squared]": [(" * _norm(u), u @ u", ", u @ u")],
    "test_each_fact_holds_of_any_terms[operator_norm]": [("<= _norm(A) * _norm(u)", ">= _norm(A) * _norm(u)")],
    twin("a fraction as whole"): [off("not n.integer")],
    twin("a sum as a maximum"): [off('whole.op != "maximum"')],
    twin("a matrix as a vector"): [off("len(u.shape) != 1")],
}

SMT = {
    atom("number"): [
        ('f"(- {magnitude})" if value < 0', "magnitude if value < 0"),
        off("value.denominator != 1"),
        ('"add": "+"', '"add": "-"'),
        ('f"(* {self._encode(first)} {self._product(tuple(rest))})"', "self._product(tuple(rest))"),
    ],
    atom("product"): [('"mul": "*"', '"mul": "+"')],
    atom("cube"): [("[name] * count", "[name] * (count - 1)")],
    atom("positive"): [("node.integer and node.sign == Sign.POSITIVE", "node.sign == Sign.POSITIVE")],
    atom("natural"): [("node.integer and node.sign == Sign.POSITIVE", "node.integer")],
    atom("nonnegative"): [("node.sign == Sign.POSITIVE and not node.integer", "not node.integer")],
    atom("size"): [("node.sign == Sign.POSITIVE and not node.integer", "node.sign == Sign.POSITIVE")],
    atom("integer"): [("if node.sign:", "if True:")],
    atom("abs"): [off('node.op == "abs"')],
    atom("min"): [off("node.op == 'min'")],
    atom("max"): [on("node.op == 'min'"), ("(or {' '.join(f'(= {name}", "(and {' '.join(f'(= {name}")],
    atom("indicator"): [("1.0 0.0))", "0.0 1.0))")],
    atom("floor"): [off('node.op == "floor"'), ("(<= {low} {high})", "(< {low} {high})")],
    atom("ceil"): [on('node.op == "floor"'), ("(+ {low} 1.0)", "(+ {low} 0.5)")],
    atom("reciprocal"): [
        ("(and (= {inner} 0.0) (= {name} 0.0))", "false"),
        ("(= {inner} 0.0) (= {name} 0.0)", "(= {inner} 0.0) (= {name} 1.0)"),
    ],
    atom("negative power"): [("int(-exponent)", "1"), ("if exponent > 0:", "if (exponent := abs(exponent)):")],
    atom("root"): [on("node.args[0].sign")],
    atom("cube root"): [("_repeat(name, exponent.denominator)", "_repeat(name, 2)")],
    "test_z3_gives_each_formula_its_truth": [
        ('_OPERATORS = {"le": "<="', '_OPERATORS = {"le": "<"'),
        ('"lt": "<", "eq"', '"lt": "<=", "eq"'),
        ('"eq": "=", "not"', '"eq": "<=", "not"'),
        ('"not": "not"', '"not": "and true"'),
        ('"implies": "=>"', '"implies": "="'),
        ('"true" if node.op == "and" else "false"', '"true"'),
        ('"true" if node.op == "and" else "false"', '"false"'),
        ('f"(not {self._encode(canonical(goal))})"', "self._encode(canonical(goal))"),
    ],
    "test_z3_reads_a_relation_alike_with_and_without_its_denominators": [
        ('op = {"le": "<="', 'op = {"le": "<"'),
        ('"lt": "<", "ge"', '"lt": "<=", "ge"'),
        ('"ge": ">="', '"ge": ">"'),
        ('"gt": ">"', '"gt": ">="'),
        ('"eq": "=", "ne"', '"eq": "<=", "ne"'),
        ('"ne": "distinct"', '"ne": "<"'),
    ],
    "test_z3_refuses_what_is_false": [
        without(" if a.data == b.data"),
        ("(and true {' '.join(pairs)})", "true"),
        ('make("mul", *factors)', "factors[0]"),
    ],
}

SLOPES = {
    "test_derivatives_match_difference_quotients": [
        ("slope=_always(-1)", "slope=_ONE"),
        ("(*f.args[:place], *f.args[place + 1 :])", "f.args[:place]"),
        ("-f.args[0] / f.args[1] ** 2", "f.args[0] / f.args[1] ** 2"),
        ("base ** (exponent - 1)", "base**exponent"),
        ("node * exponent / base", "node / base"),
        ('node * make("log", base)', "node"),
        ("(2 * f)", "f"),
        ("slope=lambda f, *_: f,", "slope=_ONE,"),
        ("1 / f.args[0]", "f.args[0]"),
        ('make("cos", *f.args)', 'make("sin", *f.args)'),
        ('-make("sin", *f.args)', 'make("sin", *f.args)'),
        ("1 - f**2", "1 + f**2"),
    ],
    twin("a corner"): [("integer=_whole, ball=abs", "integer=_whole, ball=abs, slope=_ONE")],
}

DOMAINS = {
    edge("quotient"): [("if f.args[1].sign != POSITIVE", "if not f.args[1].sign")],
    edge("logarithm"): [
        ("if f.args[0].sign != POSITIVE", "if not f.args[0].sign"),
        ("f.args[0] > 0", "f.args[0] >= 0"),
    ],
    edge("root"): [("if not f.args[0].sign else", "if False else")],
    edge("negative power"): [("if base.sign == POSITIVE", "if base.sign")],
    edge("integer power"): [off("not exponent.sign"), ("0) | (exponent >= 0)", "0) | (exponent >= -1)")],
    edge("fractional power"): [off("not base.sign"), on("exponent.integer")],
    edge("real power of 0"): [without(" & (exponent >= 0)"), on("exponent.sign == POSITIVE")],
    edge("real power"): [("(base > 0) |", "(abs(base) > 0) |")],
    edge("last coordinate"): [("return index <= limit", "return index <= limit + 1")],
    edge("last column"): [("f.args[1:], f.args[0].shape)", "f.args[1:2], f.args[0].shape[:1])")],
    edge("last member"): [("_in_ranges(make, f.args, f.data.ranges)", "()")],
    edge("first member"): [without("(index >= 1) & "), without(" and index.sign == POSITIVE")],
    edge("member at a real"): [without(" & (index <= limit)")],
    edge("member at a fraction"): [without(' & make("eq", make("floor", index), index)')],
    edge("place of a member"): [("[_in_range(make, *f.args[1:])]", "()")],
    edge("maximum"): [("node.args[0] >= 1", "node.args[0] >= 0")],
    edge("maximiser"): [("_always(True), _ONE, _has_members", "_always(True), _ONE")],
    edge("sequence"): [("[f.args[0] >= 0] * (not f.args[0].sign)", "()")],
}

DEFINEDNESS = {
    "test_conditions_match_the_oracle": [
        ("in enumerate(node.args):", "in enumerate(node.args[:2]):"),
        ("FALSE if self.weakest is FALSE else scope(self.weakest)", "FALSE"),
    ],
    "test_a_whole_exponent_that_is_not_so_by_its_form_is_left_open": [
        without(' | ((base < 0) & equal(make("floor", exponent), exponent))')
    ],
    edge("length"): [("conditions(size)", "()")],
    edge("length of a bound vector"): [("conditions(bound)", "()")],
    edge("start"): [("place <= len(states)", "place < len(states)")],
    edge("last step"): [("node.args[0] - 1", "node.args[0] - 2")],
    edge("state"): [('make("iterate", turn,', 'make("iterate", ZERO,')],
    edge("constant step"): [("int(index.sign == Sign.POSITIVE)", "1")],
    edge("count"): [without(" if place else formula")],
    edge("last term"): [("universal(index, formula, last)", "universal(index, formula, last - 1)")],
    edge("constant term"): [("int(index.sign == Sign.POSITIVE)", "2")],
    edge("each coordinate"): [("universal(index, formula, size)", "universal(index, formula, size - 1)")],
    edge("each entry"): [("universal(bound, formula, limit)", "formula")],
    edge("abbreviation"): [off('node.op == "named"')],
    edge("condition"): [without(" and place == 1")],
    edge("consequence"): [("implies(node.args[0], formula)", "implies(~node.args[0], formula)")],
    edge("first conjunct"): [('make("and", *node.args[:place]) if place else TRUE', "node")],
    edge("later conjunct"): [("node.args[:place]", "node.args[: place + 1]")],
    edge("disjunct"): [('node.op == "and"', 'node.op in ("and", "or")')],
}

VERDICTS = {
    "test_a_proof_needs_an_example_that_meets_the_hypotheses": [
        (
            "evidence.example is None or not checkable.admits(evidence.example)",
            "not checkable.admits(evidence.example or {})",
        ),
        off("not checkable.admits(evidence.example)"),
        ("dict(values)) is True", "dict(values)) is not False"),
    ],
    "test_a_proof_must_be_of_the_claim_and_from_the_hypotheses": [
        without(" if p.hypotheses <= usable"),
        ("return [self.with_sizes(self.claim)]", "return []"),
        ("Verdict.TESTED if evidence.draws", "Verdict.TESTED if True"),
    ],
    "test_a_premise_makes_a_proof_conditional": [
        ("Verdict.CONDITIONAL if premises", "Verdict.CONDITIONAL if False"),
        (".premises for formula in needed if", ".premises for formula in needed[-1:] if"),
        ("-len(p.premises)", "len(p.premises)"),
    ],
    "test_every_term_must_be_shown_to_be_defined": [
        ("*conditions(self.claim), ", "*(), "),
        on("usable == frozenset(problem.hypotheses)"),
        without("not well_posed or "),
    ],
    "test_a_hypothesis_cannot_vouch_for_itself": [
        ("proof.hypotheses <= usable", "proof.hypotheses <= set(hypotheses)"),
        on("proof.hypotheses <= usable"),
        without(" and not proof.premises"),
        ("for need in conditions(h))", "for need in conditions(h)[1:])"),
    ],
    "test_only_the_hypotheses_alone_make_a_contradiction": [
        without(" and not shown[FALSE].premises"),
        ("p.hypotheses <= usable", "p.hypotheses <= set(problem.hypotheses)"),
    ],
    "test_a_point_shows_a_term_undefined_only_inside_the_hypotheses": [
        on("need in own"),
        ("need.weakest, point) is not False", "need.weakest, point) is True"),
        without(" | need.weakest"),
        ("truth is True if hypothesis in usable", "truth is not False if hypothesis in usable"),
        ("else truth is not False", "else True"),
    ],
    "test_a_witness_must_be_certain": [
        on("problem.is_refuted_by(evidence.witness)"),
        on("self.admits(point)"),
        (", *assumed", ","),
        ("holds(self.claim, full) is False", "holds(self.claim, full) is not True"),
        on("holds(needs, full) is not False"),
    ],
    "test_proved_and_refuted_is_a_loud_error": [("if proved and not premises:", "if False:")],
    "test_no_example_vouches_for_a_hypothesis_about_chance": [without("h in used or ")],
    "test_a_claim_about_the_output_needs_each_layer_and_then_the_claim": [
        without("*(step.formula for step in steps), "),
        without(", self.with_sizes(substitute(self.claim, output))"),
        ("else [FALSE]", "else []"),
    ],
    "test_softmax_is_not_proved": [on("each.is_provable")],
    "test_a_witness_cannot_choose_what_the_network_does": [
        ("{**point, **output, ", "{**output, **point, "),
        ("if self.about_sizes else {})}", "if self.about_sizes else {}), **point, **output}"),
        ("except Undecided:\n            return False", "except Undecided:\n            return True"),
    ],
    "test_only_a_claim_about_a_network_speaks_of_one": [
        ("parts = self.hypotheses if", "parts = () if"),
        ("(*self.hypotheses, self.claim)", "self.hypotheses"),
        off("any(map(speaks_of_network, parts))"),
    ],
    "test_a_bound_on_the_norm_is_not_the_norm": [("size <= value for", "(size <= value) & (size >= value) for")],
    "test_a_network_must_be_defined": [
        ("*_input_conditions(network),", "*(),"),
        ("count=kind.size", "count=kind.size - 1"),
        ("*_network_conditions(network, network.parts)", "*()"),
        ("conditions(part.times)", "()"),
        ("part.times >= 0", "part.times >= -1"),
        ("_network_conditions(network, part.body)", "()"),
        ("need.under(partial(during, part))", "need"),
        ("<= network.layout.dimension", "<= network.layout.dimension + 1"),
        ("family.size >= 0", "family.size >= -1"),
        ("count=size)", "count=size - 1)"),
    ],
}

ORDER = {
    "test_an_order_is_proved_by_a_positive_constant": [
        on("evidence.constant.free <= problem.constants"),
        on("evidence.constant.sign == Sign.POSITIVE"),
        ("[0] == Verdict.PROVED", "[0] in (Verdict.PROVED, Verdict.CONDITIONAL)"),
        ("[0] == Verdict.PROVED", "[0] != Verdict.REFUTED"),
    ],
    "test_only_a_power_of_the_named_logarithms_is_free": [
        on("evidence.power >= 0"),
        ('abs(make("log", value))', "abs(value)"),
    ],
    "test_an_order_with_an_undefined_term_is_ill_posed": [("[0] == Verdict.ILL_POSED", "[0] is None")],
    "test_an_order_is_refuted_by_a_proof_along_the_whole_path": [
        on("proof.statement is problem.divergence(path)"),
        on("proof.hypotheses <= {path.condition}"),
        on("not proof.premises"),
        ("t >= self.start", "t <= self.start"),
    ],
    "test_an_order_both_proved_and_refuted_is_a_loud_error": [("if proved:", "if False:")],
    "test_each_growth_outruns_log_log": [('"sqrt": make("sqrt", t)', '"sqrt": make("sin", t)')],
    detour("a constant moves"): [off("symbol in self.constants")],
    detour("a value is left open"): [off("not symbols <= path.values.keys()")],
    detour("a value is not in t"): [("else {t.data}", "else value.free")],
    detour("a size is a fraction"): [off("symbol.domain.integer and not value.integer")],
    detour("a positive value is 0"): [("[value > 0 if", "[value >= 0 if")],
    detour("a natural value is negative"): [("else value >= 0", "else value >= -1")],
    detour("a value is undefined"): [("in conditions(value)", "in ()")],
    detour("a side is undefined"): [("(*self.hypotheses, plain.claim) for need", "self.hypotheses for need")],
    detour("a hypothesis is undefined"): [("(*self.hypotheses, plain.claim) for need", "(plain.claim,) for need")],
    detour("a hypothesis fails"): [("*defined, *self.hypotheses", "*defined")],
    detour("both sides are 0"): [("self.small > 0", "self.small >= 0")],
    detour("t itself is given a value"): [off("t.data in path.values")],
    detour("the scale is 0"): [("path.scale <= 0", "path.scale < 0")],
    detour("the ratio is bounded"): [("path.rate", "path.scale")],
    detour("a power of a free logarithm"): [('self.hidden(make("log", make("log", t)))', "self.hidden(ONE)")],
}

OUTLINE = {
    "test_an_outline_with_one_slip_fails_an_obligation": [
        ("found += _agree(layout, forward", "_agree(layout, forward"),
        ("found += _loop(", "_loop("),
        ("yield from _agree(layout, state,", "_agree(layout, state,"),
        ("{counter.data: ZERO}", "{counter.data: ONE}"),
        ("inner += _agree(", "_agree("),
        ("{counter.data: counter + 1}", "{counter.data: counter}"),
        ("    inner += _agree(", "    inner[:] = _agree("),
        ("loop.counter + 1 <= loop.times", "loop.counter + 1 < loop.times"),
        ("loop.counter + 1 <= loop.times", "(loop.counter >= 1) & (loop.counter + 1 <= loop.times)"),
        ("during(loop, each.formula)", "each.formula"),
        ("{part.counter.data: part.times}", "{part.counter.data: part.times - 1}"),
        ("in layout.cells():", "in list(layout.cells())[1:]:"),
        ("in layout.cells():", "in list(layout.cells())[:-1]:"),
        ("universal(i, equation, kind.size)", "universal(i, equation, kind.size - 1)"),
        ("universal(i, equation, kind.size)", "universal(i, equation, ONE)"),
    ],
    "test_obligations_belong_to_their_outline": [off("list(map(id, known[0])) != list(map(id, outline))")],
    "test_a_misfit_is_refused": [
        off("len(parts) != len(stages)"),
        off('counter.data.domain != "nonnegative_integer"'),
        off("not loop.times.integer"),
        ("(loop.times, layout.tokens,", "(layout.tokens,"),
        ("layout.tokens, layout.dimension", "layout.dimension"),
        ("layout.tokens, layout.dimension", "layout.tokens"),
    ],
}

# Not one for each line, as above: these show that the random terms reach the corners of the normal forms.
NORMAL = {
    "test_small_terms_keep_their_meaning_at_the_edges": [
        ("if node.sign == Sign.POSITIVE:", "if True:"),
        ('plain.op == "abs" and value % 2 == 0', 'plain.op == "abs"'),
        ('(above and op == "le")', "above"),
    ],
    "test_the_names_of_normal_forms_capture_nothing": [('(name := f"#{level}") not in taken', '(name := f"#{level}")')],
    "test_normal_forms_keep_the_meaning": [
        ("P.scale(product, abs(coefficient))", "P.scale(product, coefficient)"),
        ("if P.monomial_term(m, c).integer", "if P.monomial_term(m).integer or c == 1"),
        ("*map(absolute, outside)", "*outside"),
        ("if earlier.sign and earlier.integer", "if earlier.integer"),
        ("else _relu(normal(size))", "else normal(size)"),
        ("size.sign == Sign.POSITIVE and node.bound", "node.bound"),
        ("{counter.data: last, **before}", "{counter.data: last + 1, **before}"),
        ('(leading if op == "eq" else abs(leading))', "leading"),
    ],
}
FORMS = {
    "test_what_the_form_shows_is_so": [
        ("max(signs) if all(signs) else", "max(signs) if any(signs) else"),
        ("min(args[1].sign, NONNEGATIVE)", "args[1].sign"),
        without(" and bool(args[1].sign)"),
    ],
    "test_normal_forms_keep_the_meaning": [("/ (up + down)", "/ (up + 1)")],
}

BY_MODULE = {
    "test_normal_forms": {"normal": NORMAL, "operators": FORMS},
    "test_rules": {
        "rules": RULES,
        "substitution": SUBSTITUTION,
        "calculus": CALCULUS,
        "facts": TABLE,
        "smt": SMT,
        "operators": SLOPES,
    },
    "test_definedness": {"definedness": DEFINEDNESS, "operators": DOMAINS},
    "test_judge": {"verdicts": VERDICTS, "order": ORDER, "outline": OUTLINE},
}
FAULTS = [
    Fault(file, f"{module}::{test}", *change)
    for module, files in BY_MODULE.items()
    for file, tests in files.items()
    for test, changes in tests.items()
    for change in changes
]
