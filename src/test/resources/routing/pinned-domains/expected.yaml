requests:
  www.team.test/: team/b:http
  team.test/: "404"
  unknown.example/: "404"
  shop.team.test/: shop/a:http
  myteam.test/: shop/a:http
problems:
  shop/web: [HostNotAllowed, HostNotAllowed, HostNotAllowed]
