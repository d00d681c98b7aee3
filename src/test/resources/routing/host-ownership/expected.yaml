requests:
  shop.test/login: shop/a:http
  team.test/: team/b:http
problems:
  team/web: [HostTaken]
