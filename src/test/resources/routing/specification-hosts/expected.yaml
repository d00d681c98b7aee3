requests:
  bar.foo.com/: shop/wildcard:http
  baz.bar.foo.com/: "404"
  foo.com/: "404"
  exact.foo.com/: shop/exact:http
  EXACT.Foo.com/: shop/exact:http
  exact.foo.com:8080/: shop/exact:http
  exact.foo.com./: shop/exact:http
problems: {}
