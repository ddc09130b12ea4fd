"""The operators, one family to a module: parameters, inference, plan, table entry and public function."""
