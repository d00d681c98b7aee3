requests:
  refused.w.test/a1: "404"
  refused.w.test/: "404"
  certificate.w.test/: "404"
  own.s.test/: shop/a:http
  shop.w.test/: team/b:http
  shop.w.test/.well-known/acme-challenge/token: shop/solver:http
  team.w.test/cart: team/b:http
  team.w.test/.well-known/acme-challenge/token: team/solver:http
  my_db.s.test/: shop/a:http
  a.my_db.s.test/: team/b:http
problems:
  shop/a-refused: [InvalidPath]
  shop/b-certificate: [SecretNotFound]
