requests:
  shop.test/: shop/a:http
  shop.test/login: team/b:http
problems: {}
